# The cluster lock: an owner file on each control plane, with no expiry.
source lib.sh

lock=$STATE/lock

is_mine() {
  local token
  for token in "${MINE[@]}"; do
    if [[ -n $token ]] && grep -qsF -- "$token" "$lock"; then return 0; fi
  done
  return 1
}

if [[ $ACTION != read ]]; then
  mkdir -p "$STATE"
  exec 9<"$STATE"
  flock 9
fi
emit_file owner "$lock"

case $ACTION in
  take) if [[ ! -e $lock ]] || is_mine; then replace_file "$lock" <<<"$OWNER"; fi ;;
  release) if is_mine; then rm "$lock"; fi ;;
  break) rm -f "$lock" ;;
  mark) replace_file "$STATE/last-run" <<<"$OWNER" ;;
esac
