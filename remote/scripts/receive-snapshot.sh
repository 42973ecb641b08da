source restore-lib.sh

folder=$(etcd_work)
mkdir -p "$STATE"
umask 077
mkdir -p -- "$folder"
if ! cat >"$folder/snapshot.db" || [[ $(sha256sum <"$folder/snapshot.db") != "$SHA256 "* ]]; then
  free=$(df -h --output=avail -- "$folder" | tail -n1)
  rm -f -- "$folder/snapshot.db"
  try_again "the snapshot did not arrive whole in $folder, which had ${free// /} left. Is the disk full?"
fi
