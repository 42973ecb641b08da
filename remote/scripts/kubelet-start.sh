# Starts a new kubelet, and sees a new pod start under it. A control plane that fails goes back to its old kubelet,
# which takes neither the worker nor the API.
source kubelet-lib.sh
source restart-lib.sh

PROBE_SECONDS=75
# With the default timeout and little data, it leaves time to go back within two minutes.
STATIC_POD_SECONDS=$((RESTART_SECONDS > 180 ? RESTART_SECONDS - 75 : 105))
MOST_EXITS=3
probe=${STATIC_POD_PATH:+$STATIC_POD_PATH/$PROBE_FILE}

remove_probe() { if [[ -n $probe ]]; then rm -f -- "$probe"; fi; }

probe_runs() { grep -qsxz "KUBEFERRY_PROBE=$PROBE_ID" /proc/[0-9]*/environ; }

# Sets $why, and returns 1, unless the kubelet does its work.
try_kubelet() {
  local started=$SECONDS exits
  why="systemd cannot start it"
  start_kubelet start || return 1
  while [[ -n $probe ]] && ! probe_runs; do
    exits=$(systemctl show --value -p NRestarts kubelet)
    why="it has exited $exits times"
    ((exits < MOST_EXITS)) || return 1
    why="no new pod has started under it in $PROBE_SECONDS s"
    ((SECONDS - started < PROBE_SECONDS)) || return 1
    sleep 0.3
  done
  if [[ -n $probe ]]; then echo "A new pod has started under it."; fi
  remove_probe
  if ((${#COMPONENTS[@]} == 0)) || await_control_plane $((started + STATIC_POD_SECONDS)); then return 0; fi
  why="$unmet, $STATIC_POD_SECONDS s after its start"
  return 1
}

# The kubelet's last word on why it exits or starts no pod. One of several lines follows `err=<`.
complaint() {
  journalctl -u kubelet --since "@$since" -o cat --no-pager --quiet |
    sed -E ':join; /err=<$|err=<.*[^>]$/{N; s/\n\s*/ /; b join}' |
    grep -E 'command failed|Failed to start ContainerManager|Failed to listen|^F[0-9]{4} |^panic: |Error syncing pod|Failed to (load|locate|spawn)' |
    grep -v CrashLoopBackOff | tail -n1 | sed -E 's/^[EF][0-9]{4} [^]]*\] //; s/\\+"/"/g; s/^"Error syncing pod.* with (\w+Error)/\1/' | cut -c1-330 || true
}

go_back() {
  local file
  keep_kubelet "$put_back" "$PROGRAM_PATH"
  systemctl stop kubelet
  while read -r file; do
    # A copy of the package's own drop-in holds edits that the old kubelet had too.
    if [[ ! -e $previous/files$file && ! -e /usr/lib${file#/etc} ]]; then rm -- "$file" && echo "Took out $file."; fi
  done < <(settings_files)
  while IFS= read -r -d '' file; do
    if cmp -s -- "$previous/files/$file" "/$file"; then continue; fi
    replace_file "/$file" <"$previous/files/$file"
    echo "Put back /$file."
  done < <(find "$previous/files" -type f -printf '%P\0')
  install_program "$previous/kubelet" "$PROGRAM_PATH"
  start_kubelet start
  echo "Put back the old kubelet. The settings that failed are under $put_back/files."
}

# The package manager takes the new kubelet for installed, though the old one was put in its place.
if [[ -d $put_back && $("$put_back/kubelet" --version) =~ v${RELEASE//./\\.}($|[+-]) ]]; then
  install_program "$put_back/kubelet" "$PROGRAM_PATH"
fi
rm -rf --one-file-system "$put_back"

trap 'remove_probe; release_guards' EXIT
trap 'exit 143' TERM
if [[ -n $STOP_STATIC_PODS ]]; then guard start-kubelet "systemctl --no-block start kubelet"; fi
# The old kubelet must not be the one to start the probe.
systemctl stop kubelet
# The new kubelet would replace them anyway, in any order, and under their clients.
if [[ -n $STOP_STATIC_PODS ]]; then stop_static_pods signal_to_stop; fi
since=$(date +%s)
if [[ -n $probe ]]; then
  mkdir -p -- "$STATIC_POD_PATH"
  replace_file "$probe" <<<"$PROBE"
fi
echo "Restarting the kubelet."
if try_kubelet; then
  rm -rf --one-file-system "$previous"
  exit 0
fi

remove_probe
said=$(complaint)
failure="the kubelet $RELEASE does not work: $why.${said:+ It says: $said}"
if ((${#COMPONENTS[@]} == 0)) || [[ ! -d $previous ]]; then fail "$failure"; fi
go_back
await_control_plane $((SECONDS + RESTART_SECONDS)) || fail "the old kubelet was put back, and $unmet even so. That was because $failure"
fail "the old kubelet and its settings were put back, and the control plane is up. That was because $failure"
