# Puts back certificates, kubeconfigs and manifests, and leaves etcd's data alone.
source restore-lib.sh

# Not the other files: an EncryptionConfiguration may have gained a key that the kept data needs.
put_back_matching -path './etc/kubernetes/*' \( -name '*.crt' -o -name '*.key' -o -name '*.pub' -o -name '*.conf' \)

if [[ -n $ETCD_MANIFEST ]]; then
  printf %s "$ETCD_MANIFEST" >"$work/files$MANIFESTS/etcd.yaml"
  put_back "$MANIFESTS/etcd.yaml"
fi
for component in kube-apiserver kube-controller-manager kube-scheduler; do put_back "$MANIFESTS/$component.yaml"; done

if [[ -f $STATE/made-etcd-mount-point ]]; then
  rmdir -- "$(cat "$STATE/made-etcd-mount-point")" 2>/dev/null || true
  rm "$STATE/made-etcd-mount-point"
fi
