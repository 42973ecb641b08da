source lib.sh

systemctl list-units --plain --no-legend --state=active,activating,deactivating 'kubeferry-*.service' | emit units
