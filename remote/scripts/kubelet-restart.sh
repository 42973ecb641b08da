source lib.sh

systemctl daemon-reload
systemctl reset-failed kubelet 2>/dev/null || true
systemctl restart kubelet
echo "Restarted the kubelet."
