# Restores a received snapshot into a new folder, with the tool in the cluster's own etcd image. It stops nothing.
# With no DATA_DIR it is a trial, and leaves nothing behind.
source restore-lib.sh

folder=$(etcd_work)
ctr=(ctr --address "$(cri_socket)" --namespace k8s.io)
# ctr cannot take a comma in a mount's source, so it gets a link.
link=/run/kubeferry-restore

tidy() {
  "${ctr[@]}" tasks delete --force kubeferry-restore &>/dev/null || true
  "${ctr[@]}" containers delete kubeferry-restore &>/dev/null || true
  rm -f "$link"
}
finish() {
  tidy
  rm -rf --one-file-system -- "$folder/snapshot.db" "$folder/restoring"
  if [[ -z $DATA_DIR ]]; then rm -rf --one-file-system "$work" && rmdir --ignore-fail-on-non-empty "${work%/*}"; fi
}
in_image() { "${ctr[@]}" run --rm --mount "type=bind,src=$link,dst=/work,options=rbind:rw" "$IMAGE_ID" kubeferry-restore "$@"; }

tidy
trap finish EXIT
ln -s -- "$folder" "$link"
rm -rf --one-file-system -- "$folder/restoring" "$folder/restored"

# Upstream's 3.5 images have only etcdctl, 3.6 restores only with etcdutl, and newer images have no shell.
tool=
for candidate in etcdutl etcdctl; do
  if probe=$(in_image "$candidate" version 2>&1); then
    tool=$candidate
    break
  fi
  "${ctr[@]}" containers delete kubeferry-restore &>/dev/null || true
done
[[ -n $tool ]] || fail "neither etcdutl nor etcdctl runs from the etcd image: $(tail -n1 <<<"$probe")"

echo "Restoring with $tool."
in_image "$tool" snapshot restore /work/snapshot.db --data-dir /work/restoring "${ARGUMENTS[@]}"
[[ -s $folder/restoring/member/snap/db ]] || fail "$tool restored no database"
mv -T -- "$folder/restoring" "$folder/restored"
