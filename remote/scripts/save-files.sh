# Writes a gzipped tar of the node's Kubernetes files to stdout. Links are followed, so their targets are saved too.
source lib.sh

{
  for path in /etc/kubernetes /var/lib/kubelet/{config.yaml,instance-config.yaml,kubeadm-flags.env} \
    /etc/{default,sysconfig}/kubelet /etc/systemd/system/kubelet.service{,.d}; do
    if [[ -e $path ]]; then find -L "$path" -path /etc/kubernetes/tmp -prune -o -type f ! -name '*.log' ! -name '*.log.gz' -print0; fi
  done
  for path in "${EXTRA_FILES[@]}"; do
    if [[ -f $path ]]; then printf '%s\0' "$path"; fi
  done
} | sort -zu | sed -z 's#^/##' | tar --create --gzip --dereference --hard-dereference --numeric-owner --null --verbatim-files-from --files-from -
