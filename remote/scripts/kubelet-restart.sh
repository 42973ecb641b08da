source lib.sh

systemctl daemon-reload
systemctl reset-failed kubelet 2>/dev/null || true
if ! systemctl restart kubelet; then
  journalctl -u kubelet -n 12 -o cat --no-pager
  fail "systemd cannot start the kubelet"
fi
echo "Restarted the kubelet."
