source lib.sh

make_scratch
# Not in the scratch folder: /var/tmp is often mounted noexec.
unpacked=$STATE/packages/$RELEASE/kubeadm
if [[ ! -d $unpacked ]]; then
  packages=("$STATE/packages/$RELEASE"/cache/archives/kubeadm_*.deb)
  ((${#packages[@]} > 0)) || fail "kubeadm $RELEASE is not staged"
  dpkg-deb -x "${packages[0]}" "$unpacked.next"
  mv -T "$unpacked.next" "$unpacked"
fi
printf %s "$CONFIGURATION" >"$scratch/configuration.yaml"
"$unpacked/usr/bin/kubeadm" config images list --config "$scratch/configuration.yaml" | emit images
