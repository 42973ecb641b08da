source packages-lib.sh

make_scratch
# Not in the scratch folder: /var/tmp is often mounted noexec.
unpacked=$STATE/packages/$RELEASE/kubeadm
if [[ ! -d $unpacked ]]; then
  unpack_staged "$unpacked.next" "$RELEASE" kubeadm || fail "kubeadm $RELEASE is not staged"
  mv -T "$unpacked.next" "$unpacked"
fi
printf %s "$CONFIGURATION" >"$scratch/configuration.yaml"
"$unpacked/usr/bin/kubeadm" config images list --config "$scratch/configuration.yaml" | emit images
