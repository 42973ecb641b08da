# What kubeadm rewrites on this node, and the kubeadms that are at hand. It writes nothing.
source lib.sh

for component in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  # An interrupted kubeadm may have moved the manifest away. The next run starts from its newest copy.
  copies=(/etc/kubernetes/tmp/kubeadm-backup-manifests-*/"$component".yaml)
  if [[ -s $MANIFESTS/$component.yaml ]]; then
    emit_file "$component" "$MANIFESTS/$component.yaml"
  elif ((${#copies[@]} > 0)); then
    emit_file "$component" "${copies[-1]}"
  fi
done
emit_file kubeletconfiguration /var/lib/kubelet/config.yaml
emit_file kept "$STATE/kept-edits.json"
emit cri-socket "$(cri_socket)"
if [[ -n $PATCHES && -d $PATCHES ]]; then emit patches yes; fi

emit installed "$(kubeadm version -o short 2>/dev/null || true)"
for binary in "$STATE"/packages/*/kubeadm/usr/bin/kubeadm; do
  release=${binary#"$STATE"/packages/}
  emit unpacked "${release%%/*}"
done
