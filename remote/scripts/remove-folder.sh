source lib.sh

rm -rf --one-file-system -- "$FOLDER"
