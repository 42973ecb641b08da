source lib.sh

mkdir -p -- "${FILE%/*}"
cat >"$FILE.next" || try_again "cannot write $FILE. Is the disk full?"
mv -fT -- "$FILE.next" "$FILE"
