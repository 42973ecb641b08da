source packages-lib.sh

for folder in "$STATE"/packages/*; do
  if [[ " ${RELEASES[*]} ${OPTIONAL[*]} " != *" ${folder##*/} "* ]]; then rm -rf --one-file-system "$folder"; fi
done

for release in "${RELEASES[@]}"; do
  stage "$release"
  echo "Staged $release."
done

for release in "${OPTIONAL[@]}"; do
  # As a job, because a subshell in a condition would run on past its errors.
  stage "$release" &
  if wait $!; then
    echo "Staged $release, for a rollback."
  else
    echo "Could not stage the installed $release. A rollback will need the package source."
  fi
done
