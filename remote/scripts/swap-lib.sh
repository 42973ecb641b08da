# Replaces a control plane's static pods at once, and puts the old ones back unless the new ones come up.
source lib.sh
source restart-lib.sh

# The API server comes last, so that it finds the new etcd.
SWAPPED=(etcd kube-controller-manager kube-scheduler kube-apiserver)
AT_BOOT=/etc/tmpfiles.d/kubeferry-swap.conf
old_manifests=

image_in() { sed -nE 's/^[ -]*image: *"?([^" ]+)"?$/\1/p' "$1" | head -n1; }

# is_patch_step OLD_TAG NEW_TAG: the same minor, and not back.
is_patch_step() {
  local pattern='^v?([0-9]+\.[0-9]+)\.([0-9]+)[^ ]* v?([0-9]+\.[0-9]+)\.([0-9]+)'
  [[ "$1 $2" =~ $pattern && ${BASH_REMATCH[1]} == "${BASH_REMATCH[3]}" ]] && ((BASH_REMATCH[4] >= BASH_REMATCH[2]))
}

# render_manifests FOLDER: as `kubeadm upgrade` would write them, with the same patches and environment.
render_manifests() {
  local component found
  mkdir -p "$1/dry"
  printf '%s\n' "$CONFIGURATION" >"$1/configuration"
  KUBEADM_INIT_DRYRUN_DIR=$1/dry kubeadm init phase control-plane all --config "$1/configuration" --dry-run >/dev/null
  KUBEADM_INIT_DRYRUN_DIR=$1/dry kubeadm init phase etcd local --config "$1/configuration" --dry-run >/dev/null
  for component in "${SWAPPED[@]}"; do
    found=$(find "$1/dry" -name "$component.yaml")
    [[ -s $found ]] || fail "kubeadm rendered no manifest for $component"
    mv "$found" "$1/"
  done
}

# While manifests are away, a reboot or this script's death has systemd copy back the old ones that are missing.
guard_manifests() {
  local component
  mkdir -p "${AT_BOOT%/*}"
  guard put-back-manifests "test ! -e $AT_BOOT || systemd-tmpfiles --boot --create --remove $AT_BOOT"
  {
    for component in "${SWAPPED[@]}"; do echo "C! $MANIFESTS/$component.yaml - - - - $old_manifests/$component.yaml"; done
    echo "r! $AT_BOOT"
  } | replace_file "$AT_BOOT"
  sync "${AT_BOOT%/*}"
}

remove_manifests() {
  local component
  for component in "$@"; do rm -f "$MANIFESTS/$component.yaml"; done
}

# replace_static_pods FOLDER. The kubelet puts off for 10 to 15 s a static pod whose forerunner it has not finished with.
# So the old ones go first, which leaves the node without its etcd member for less time.
replace_static_pods() {
  guard_manifests
  stop_static_pods remove_manifests
  # An API server that ended before its manifest went may have been started again. Without etcd, it takes 30 s to stop.
  for _ in {1..5}; do
    sleep 0.5
    kill_api_server || true
  done
  install_manifests "$1"
  sync "$MANIFESTS"
  release put-back-manifests
}

look_at_static_pods() {
  local component pods
  admit_clients_if_ready || unmet=${unmet:-"kube-apiserver is not ready"}
  if [[ -n $unmet ]]; then return; fi
  # The kubelet writes a mirror pod only once the old pod has ended, and kubeadm goes by them.
  pods=$(ask_own_api "/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane&fieldSelector=spec.nodeName%3D$NODE") || true
  for component in "${SWAPPED[@]}"; do
    if [[ $pods != *"\"image\":\"$(image_in "$MANIFESTS/$component.yaml")\""* ]]; then unmet="$component has no new mirror pod" && return; fi
  done
}

await_static_pods() { await_steady $((SECONDS + RESTART_SECONDS)) look_at_static_pods "${SWAPPED[@]}"; }

install_manifests() {
  local component
  for component in "${SWAPPED[@]}"; do replace_file "$MANIFESTS/$component.yaml" <"$1/$component.yaml"; done
}

undo_unfinished_swap() {
  if [[ -z $old_manifests ]]; then return; fi
  install_manifests "$old_manifests"
  echo "Put back the manifests from $old_manifests."
  old_manifests=
}

swap_manifests() {
  local component copies why
  # Where kubeadm keeps its own copies, so that after a reboot the same code finds a missing manifest.
  copies=/etc/kubernetes/tmp/kubeadm-backup-manifests-$(date +%Y-%m-%d-%H-%M-%S)
  (umask 077 && mkdir -p "$copies")
  for component in "${SWAPPED[@]}"; do cp -pL "$MANIFESTS/$component.yaml" "$copies/"; done
  sync "$copies"/* "$copies"
  old_manifests=$copies

  replace_static_pods "$1"
  echo "Swapped the manifests of ${SWAPPED[*]}."
  if await_static_pods; then
    old_manifests=
    echo "They are up."
    return
  fi
  why="$RESTART_SECONDS s after the swap, $unmet"
  replace_static_pods "$old_manifests"
  echo "Put back the manifests from $old_manifests."
  old_manifests=
  await_static_pods || fail "the old manifests were put back, and $unmet even so. $why"
  fail "the old manifests were put back, and are up. $why"
}
