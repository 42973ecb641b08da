source binary-lib.sh

for index in "${!NAMES[@]}"; do
  name=${NAMES[index]} release=${RELEASES[index]}
  program=$(staged_program "$release" "$name")
  place=$(place_of "$name")
  if cmp -s -- "$program" "$place"; then continue; fi
  # A rename, so a running kubelet keeps its old file, and a crash leaves one version or the other.
  replace_file "$place" <"$program"
  if [[ ! -x $place ]]; then chmod 755 -- "$place"; fi
  if command -v restorecon >/dev/null; then restorecon -- "$place"; fi
  sync -- "${place%/*}"
  echo "Installed $name $release as $place."
done
