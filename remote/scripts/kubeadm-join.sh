source lib.sh

trap 'rm -f "$FILE"' EXIT
found=$(kubeadm version -o short)
[[ $found == "v$RELEASE" || $found == "v$RELEASE"[+-]* ]] || fail "$(command -v kubeadm) is $found, not the v$RELEASE that was installed"

# Only an earlier try of this run can have left these: the host had no kubelet.conf when the run began.
if [[ -n $AGAIN ]]; then
  systemctl stop kubelet
  rm -f /etc/kubernetes/{kubelet.conf,bootstrap-kubelet.conf,pki/ca.crt}
fi
systemctl daemon-reload
systemctl enable --quiet kubelet
echo "+ kubeadm join"
kubeadm join --config "$FILE" || exit 1
