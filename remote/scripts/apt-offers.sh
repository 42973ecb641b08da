source apt-lib.sh

make_scratch
# apt downloads and checks signatures as a user of its own.
chmod 755 "$scratch"
for minor in "${MINORS[@]}"; do
  if refresh "$scratch/$minor" "$minor" 2>"$scratch/error"; then
    apt-cache -c "$scratch/$minor/apt.conf" madison kubeadm kubelet kubectl | emit "offers-$minor"
  else
    emit "error-$minor" <"$scratch/error"
  fi
done
