source restore-lib.sh

for component in "${COMPONENTS[@]}"; do
  keep_aside "$MANIFESTS/$component.yaml"
  rm -f "$MANIFESTS/$component.yaml"
done
echo "Moved the manifests of ${COMPONENTS[*]} to $work/replaced$MANIFESTS."

# A running kubelet can take 20 s to notice, and would start a stopped container again meanwhile. A new one never knew them.
systemctl try-restart kubelet || echo "The kubelet does not start, so it cannot start them again either."
