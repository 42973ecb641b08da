# It holds a bootstrap token, so it goes to memory and not into the job's script, which stays on the disk.
source lib.sh

mkdir -p "${FILE%/*}"
printf %s "$CONTENT" | replace_file "$FILE"
