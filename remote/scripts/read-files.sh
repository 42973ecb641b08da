source lib.sh

for index in "${!FILES[@]}"; do emit_file "$index" "${FILES[index]}"; done
