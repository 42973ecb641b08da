source lib.sh

# Where a backup's files arrive, and where the files that they replace are kept.
work=$STATE/restore/$WORK

# A restored member is moved into place, never copied, so it is made on the data directory's own filesystem.
etcd_work() {
  local real
  if [[ -z $DATA_DIR ]]; then
    echo "$work/trial"
    return
  fi
  real=$(readlink -m -- "$DATA_DIR")
  if mountpoint -q -- "$real"; then echo "$real/kubeferry-${WORK//\//-}"; else echo "$real.kubeferry-${WORK//\//-}"; fi
}

# keep_aside PATH: a copy of a file that is about to be replaced or removed. The first copy stands.
keep_aside() {
  if [[ -e $1 && ! -e $work/replaced$1 ]]; then
    (umask 077 && mkdir -p "$(dirname "$work/replaced$1")")
    cp -pL -- "$1" "$work/replaced$1"
  fi
}

# put_back PATH: the saved file, with its owner and mode, unless it is there already.
put_back() {
  local saved=$work/files$1
  if cmp -s "$saved" "$1"; then return; fi
  keep_aside "$1"
  mkdir -p "$(dirname "$1")"
  replace_file "$1" <"$saved"
  chown --reference="$saved" "$1"
  chmod --reference="$saved" "$1"
  echo "Put back $1."
}

# put_back_matching TEST...: every saved file that passes these tests of find's.
put_back_matching() {
  local path
  [[ -d $work/files ]] || fail "the backup's files are not in $work"
  while IFS= read -r -d '' path; do put_back "${path#.}"; done < <(cd "$work/files" && find . -type f "$@" -print0)
}
