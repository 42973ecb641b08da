source restore-lib.sh

for component in "${COMPONENTS[@]}"; do
  keep_aside "$MANIFESTS/$component.yaml"
  rm -f "$MANIFESTS/$component.yaml"
done
echo "Moved the manifests of ${COMPONENTS[*]} to $work/replaced$MANIFESTS."

# A kubelet that has not reached an API server since it started ignores the removal, and would keep these pods running.
# A new one never knew them.
systemctl try-restart kubelet || echo "The kubelet does not start, so it cannot start them again either."
