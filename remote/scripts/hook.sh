# Runs a user's hook.
source lib.sh

# Under /var/lib, because the folders for temporary files may not allow programs.
folder=$(mktemp -d "$STATE/hook.XXXXXX")
trap 'rm -rf --one-file-system "$folder"' EXIT
base64 -d <<<"$PROGRAM" >"$folder/hook"
chmod 700 "$folder/hook"
command=("$folder/hook")
[[ $(head -c2 "$folder/hook") == '#!' ]] || command=(bash "$folder/hook")

status=0
env HOME=/root "${VARIABLES[@]}" timeout --kill-after=10 "$TIMEOUT_SECONDS" "${command[@]}" || status=$?
((status != 0)) || exit 0
((SECONDS < TIMEOUT_SECONDS)) || fail "it did not end within $TIMEOUT"
echo "kubeferry: it exited with $status" >&2
# The worker would take 75 for "try again", and one above 128 for an interruption.
exit $((status == 75 || status > 128 ? 1 : status))
