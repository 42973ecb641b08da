source restore-lib.sh

mkdir -p "$STATE"
umask 077
rm -rf --one-file-system "$work/files" "$work/files.next"
mkdir -p "$work/files.next"
tar --extract --gzip --same-permissions --numeric-owner --directory "$work/files.next"
mv -T "$work/files.next" "$work/files"
