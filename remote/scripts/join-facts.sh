source lib.sh

emit hostname "$(hostname)"
if [[ -e /etc/kubernetes/kubelet.conf ]]; then emit member yes; fi
if systemctl cat kubelet &>/dev/null; then emit has-unit yes; fi
