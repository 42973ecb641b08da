source lib.sh

systemctl show kubelet -p SubState -p NRestarts | emit service
