source swap-lib.sh
source grace-lib.sh
source kubelet-flags-lib.sh

made_mount_point=$STATE/made-etcd-mount-point
work=$STATE/kubeadm
launcher=()

# An empty directory left at the configured path would turn a later failure of kubeadm's into silent data loss.
tidy() {
  if [[ -f $made_mount_point ]]; then
    rmdir -- "$(cat "$made_mount_point")" 2>/dev/null || true
    rm "$made_mount_point"
  fi
  rm -rf --one-file-system "$work"
}

# kubeadm moves a manifest away before it moves the new one in, and may have been stopped in between.
put_back_missing_manifests() {
  local component copies
  for component in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    if [[ $component == etcd && -z $ETCD_DATA_DIR ]]; then continue; fi
    copies=(/etc/kubernetes/tmp/kubeadm-backup-manifests-*/"$component".yaml)
    if [[ ! -s $MANIFESTS/$component.yaml ]] && ((${#copies[@]} > 0)); then
      replace_file "$MANIFESTS/$component.yaml" <"${copies[-1]}"
      echo "Put back the missing $component.yaml from ${copies[-1]}."
    fi
  done
}

# kubeadm takes etcd's directory from its ConfigMap, both for the new manifest and for its own backup. The patch keeps
# the manifest right. The mount keeps the backup right, and only kubeadm sees it, so nothing can leave it behind.
keep_etcd_where_it_is() {
  [[ -f $ETCD_DATA_DIR/member/snap/db ]] || fail "$ETCD_DATA_DIR holds no etcd data"
  # Patches apply in name order, so this one comes after the user's.
  printf %s "$ETCD_PATCH" >"$work/patches/etcdzzz-kubeferry+strategic.json"
  echo "Keeping etcd's data in $ETCD_DATA_DIR."
  if [[ -L $CONFIGURED_DATA_DIR && ! -e $CONFIGURED_DATA_DIR ]]; then return; fi
  if [[ ! -e $CONFIGURED_DATA_DIR ]]; then
    replace_file "$made_mount_point" <<<"$CONFIGURED_DATA_DIR"
    mkdir -p -- "$CONFIGURED_DATA_DIR"
  fi
  # shellcheck disable=SC2016
  launcher=(unshare --mount --propagation private bash -c 'mount --bind -- "$1" "$2" && exec "${@:3}"' -
    "$ETCD_DATA_DIR" "$CONFIGURED_DATA_DIR")
}

# upgrade ARGUMENT...: runs `kubeadm upgrade`, and ends the script if that fails.
upgrade() {
  local status=0 passing
  "${launcher[@]}" kubeadm upgrade "$@" 2>&1 | tee "$work/output" || status=$?
  ((status != 0)) || return 0
  ((status <= 128)) || try_again "kubeadm was killed"

  # Faults of the moment. Once kubeadm has given up on a component and rolled it back, another try needs a person.
  passing='ERROR (CreateJob|ControlPlaneNodesReady)|connection refused|etcdserver: (leader changed|request timed out)|failed to back up etcd data|: EOF'
  if grep -qE "$passing" <<<"$(tail -n 8 "$work/output")" && ! grep -qiE 'roll(ed|ing) (everything )?back|recovered everything' "$work/output"; then exit 75; fi
  exit 1
}

# Does what kubeadm would do to the static pods, with one restart. kubeadm then finds them equal, and does the rest.
single_restart() {
  local old new preflight=(node phase preflight)
  render_manifests "$work/swap"
  old=$(image_in "$MANIFESTS/etcd.yaml") new=$(image_in "$work/swap/etcd.yaml")
  if ! is_patch_step "${old##*:}" "${new##*:}"; then
    echo "No single restart: etcd would go from $old to $new, which is left to kubeadm."
    return
  fi
  if [[ ${ARGUMENTS[0]} == apply ]]; then preflight=(apply phase preflight "v$RELEASE" --yes); fi
  echo "+ kubeadm's preflight"
  upgrade "${preflight[@]}" ${WAIVED:+"--ignore-preflight-errors=$WAIVED"}
  # kubeadm renews a component's certificates only when it replaces the component itself.
  echo "+ kubeadm certs renew all"
  kubeadm certs renew all
  swap_manifests "$work/swap"
  # That has just passed. Its Job would now wait for the scheduler to elect a leader.
  ARGUMENTS+=(--skip-phases=preflight)
}

found=$(kubeadm version -o short)
[[ $found == "v$RELEASE" || $found == "v$RELEASE"[+-]* ]] || fail "$(command -v kubeadm) is $found, not the v$RELEASE that was installed"

tidy
trap 'stop_watchers; undo_unfinished_swap; release_guards; tidy' EXIT
(umask 077 && mkdir -p "$work/patches")
if [[ -n $USER_PATCHES ]]; then cp -rL -- "$USER_PATCHES/." "$work/patches"; fi
for index in "${!PATCH_NAMES[@]}"; do printf %s "${PATCH_TEXTS[index]}" >"$work/patches/${PATCH_NAMES[index]}"; done
# Whichever worker sees this job end checks the edits by it. It may hold secrets, so it stays on the node.
printf %s "$KEPT" | replace_file "$STATE/kept-edits.json"
if [[ -n $CONTROL_PLANE ]]; then put_back_missing_manifests; fi
if [[ -n $ETCD_PATCH ]]; then keep_etcd_where_it_is; fi
if [[ -n $(ls -A "$work/patches") ]]; then ARGUMENTS+=(--patches "$work/patches"); fi

if [[ -n $CONFIGURATION ]]; then single_restart; fi
if [[ -n $CONTROL_PLANE ]]; then cut_grace_periods_short end_stranded_api_server; fi

echo "+ kubeadm upgrade ${ARGUMENTS[*]}"
upgrade "${ARGUMENTS[@]}"
strip_flags /var/lib/kubelet/kubeadm-flags.env "${STRIPPED_FLAGS[@]}"
