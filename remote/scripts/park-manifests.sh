source restore-lib.sh

for component in "${COMPONENTS[@]}"; do
  keep_aside "$MANIFESTS/$component.yaml"
  rm -f "$MANIFESTS/$component.yaml"
done
echo "Moved the manifests of ${COMPONENTS[*]} to $work/replaced$MANIFESTS."
