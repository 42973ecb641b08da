# Hand edits are found by asking the kubeadm that wrote the manifests, which is about to be replaced.
source lib.sh

release=$(kubeadm version -o short | sed -E 's/^v([0-9.]+).*/\1/')
unpacked=$STATE/packages/$release/kubeadm
if [[ ! -d $unpacked ]]; then
  install -D "$(command -v kubeadm)" "$unpacked.next/usr/bin/kubeadm"
  sync "$unpacked.next/usr/bin/kubeadm"
  mv -T "$unpacked.next" "$unpacked"
fi
