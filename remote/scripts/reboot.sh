# The mark is in /run, so it is gone once the host has booted again. The pause lets this job record its end first.
source lib.sh

mkdir -p "${MARK%/*}"
touch "$MARK"
systemd-run --quiet --collect --on-active=3 --timer-property=AccuracySec=1s --description 'kubeferry reboot' systemctl reboot
echo "Rebooting."
