source lib.sh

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

found=$(kubeadm version -o short)
[[ $found == "v$RELEASE" || $found == "v$RELEASE"[+-]* ]] || fail "$(command -v kubeadm) is $found, not the v$RELEASE that was installed"

tidy
trap tidy EXIT
(umask 077 && mkdir -p "$work/patches")
if [[ -n $USER_PATCHES ]]; then cp -rL -- "$USER_PATCHES/." "$work/patches"; fi
for index in "${!PATCH_NAMES[@]}"; do printf %s "${PATCH_TEXTS[index]}" >"$work/patches/${PATCH_NAMES[index]}"; done
# Whichever worker sees this job end checks the edits by it. It may hold secrets, so it stays on the node.
printf %s "$KEPT" | replace_file "$STATE/kept-edits.json"
if [[ -n $CONTROL_PLANE ]]; then put_back_missing_manifests; fi
if [[ -n $ETCD_PATCH ]]; then keep_etcd_where_it_is; fi
if [[ -n $(ls -A "$work/patches") ]]; then ARGUMENTS+=(--patches "$work/patches"); fi

echo "+ kubeadm upgrade ${ARGUMENTS[*]}"
status=0
"${launcher[@]}" kubeadm upgrade "${ARGUMENTS[@]}" 2>&1 | tee "$work/output" || status=$?
((status != 0)) || exit 0
((status <= 128)) || try_again "kubeadm was killed"

# Faults of the moment. Once kubeadm has given up on a component and rolled it back, another try needs a person.
last_words=$(tail -n 8 "$work/output")
passing='ERROR (CreateJob|ControlPlaneNodesReady)|connection refused|etcdserver: (leader changed|request timed out)|failed to back up etcd data|: EOF'
if grep -qE "$passing" <<<"$last_words" && ! grep -qiE 'roll(ed|ing) (everything )?back|recovered everything' "$work/output"; then exit 75; fi
exit 1
