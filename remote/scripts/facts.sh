# Everything that the checks know of a host. It writes nothing.
source apt-lib.sh

emit_file machine-id /etc/machine-id
emit addresses "$(hostname -I 2>/dev/null || true)"
emit cri-socket "$(cri_socket)"
emit_file lock "$STATE/lock"
emit_file last-run "$STATE/last-run"

for tool in systemctl systemd-run flock unshare tar gzip sha256sum; do
  command -v "$tool" >/dev/null || emit missing-tool "$tool"
done

for component in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  emit_file "manifest-$component" "$MANIFESTS/$component.yaml"
done

emit_disk() {
  local path=$2
  while [[ ! -e $path ]]; do path=$(dirname "$path"); done
  df -B1 --output=avail,target "$path" | tail -n1 | emit "$1"
}
emit_disk disk-staging "$STATE"
emit_disk disk-binaries /usr/bin
emit_disk disk-images /var/lib/containerd
emit_disk disk-kubeadm /etc/kubernetes/tmp

if command -v apt-get >/dev/null; then
  for name in kubeadm kubelet kubectl; do emit "package-$name" "$(installed_version "$name")"; done
  wanted_holds | emit holds
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    if [[ -f $file ]]; then
      emit source-path "$file"
      emit_file source-text "$file"
    fi
  done
  # Read from the lists' own names, since apt-cache would take seconds or write its cache.
  for list in /var/lib/apt/lists/*_Packages; do
    if grep -qx 'Package: kubeadm' "$list"; then basename "$list"; fi
  done | emit origins
fi
