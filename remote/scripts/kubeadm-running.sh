source lib.sh

{ grep -lsx kubeadm /proc/[0-9]*/comm || true; } | while read -r process; do
  if grep -qszx upgrade "${process%comm}cmdline"; then emit upgrading yes; fi
done
