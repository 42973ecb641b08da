source restore-lib.sh

put_back_matching \( -path './var/lib/kubelet/*' -o -path './etc/*/kubelet' -o -path './etc/systemd/system/kubelet.service*' \
  -o -path ./etc/kubernetes/kubelet.conf \)

# kubeadm 1.34 moves the runtime's endpoint into this file. The kubelet's three files only make sense together.
instance=/var/lib/kubelet/instance-config.yaml
if [[ -e $instance && ! -e $work/files$instance ]]; then
  keep_aside "$instance"
  rm "$instance"
fi
