source lib.sh

emit hostname "$(hostname)"
if [[ -e /etc/kubernetes/kubelet.conf ]]; then emit member yes; fi
