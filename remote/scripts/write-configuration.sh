# Puts the live ClusterConfiguration where hooks read it.
source lib.sh

mkdir -p "${CONFIGURATION_PATH%/*}"
next=$(mktemp "$CONFIGURATION_PATH.XXXXXX")
printf %s "$CONFIGURATION" >"$next"
chmod 644 "$next"
mv -f "$next" "$CONFIGURATION_PATH"
