source download-lib.sh

# version_of PATH NAME: "unknown" for a program that does not run.
version_of() {
  local words=(--version)
  case $2 in kubeadm) words=(version -o short) ;; kubectl) words=(version --client) ;; esac
  { timeout 60 "$1" "${words[@]}" 2>/dev/null || true; } | sed -nE '1s/^[^0-9]*v([0-9]\S*).*/\1/p' | grep . || echo unknown
}

place_of() {
  local variable=${1^^}_PATH
  echo "${!variable}"
}

installed_version() { if [[ -f $(place_of "$1") ]]; then version_of "$(place_of "$1")" "$1"; fi; }

curl=(curl --silent --show-error --location --globoff --connect-timeout 30 --speed-limit 1000 --speed-time 60)

# One HTTP status a line, for each of the minor's URLS.
list_offers() {
  local index requests=()
  for index in "${!URLS[@]}"; do
    if [[ ${URL_RELEASES[index]} == "1.$2."* ]]; then requests+=(--output /dev/null --url "${URLS[index]}/kubeadm.sha256"); fi
  done
  "${curl[@]}" --fail-early --write-out '%{http_code}\n' "${requests[@]}"
}

# fetch RELEASE FILE TARGET: from the web, or from what the worker has sent.
fetch() {
  local index
  if [[ -n ${RECEIVED:-} ]]; then
    [[ -f $RECEIVED/$1/$2 ]] || try_again "$2 $1 has not arrived from the worker"
    mv -fT -- "$RECEIVED/$1/$2" "$3"
    return
  fi
  for index in "${!URLS[@]}"; do
    [[ ${URL_RELEASES[index]} == "$1" ]] || continue
    "${curl[@]}" --fail --output "$3" --url "${URLS[index]}/$2" || try_again "cannot download ${URLS[index]}/$2"
    return
  done
}

# obtain RELEASE NAME TARGET: a copy of the running program if that is the one, or else a verified download.
obtain() {
  local expected found next=$3.next
  mkdir -p "${3%/*}"
  if [[ $(installed_version "$2") == "$1" || $(installed_version "$2") == "$1"[+-]* ]]; then
    cp -L -- "$(place_of "$2")" "$next"
  else
    fetch "$1" "$2.sha256" "$next"
    expected=$(head -c64 "$next")
    fetch "$1" "$2" "$next"
    if [[ $(sha256sum <"$next") != "${expected,,} "* ]]; then
      rm "$next"
      fail "$2 $1 does not match $2.sha256 beside it. Mirror both again"
    fi
  fi
  chmod 755 "$next"
  found=$(version_of "$next" "$2")
  [[ $found == "$1" || $found == "$1"[+-]* ]] || fail "what packages.url has as $2 $1 gives its version as $found on this $(uname -m) host"
  sync "$next"
  mv -fT "$next" "$3"
}

staged_program() {
  [[ -f $STATE/packages/$1/bin/$2 ]] || obtain "$1" "$2" "$STATE/packages/$1/bin/$2"
  echo "$STATE/packages/$1/bin/$2"
}

stage() {
  local name
  for name in kubeadm kubelet kubectl; do
    is_wanted "$name" || continue
    # Of a release that is kept only for a rollback, what the host runs is all that is needed.
    if [[ " ${OPTIONAL[*]} " == *" $1 "* && $(installed_version "$name") != "$1"* ]]; then continue; fi
    staged_program "$1" "$name" >/dev/null
  done
}

unpack_staged() { [[ -f $STATE/packages/$2/bin/$3 ]] && install -D "$STATE/packages/$2/bin/$3" "$1/usr/bin/$3"; }

unpack() {
  unpack_staged "$1/$2/$3" "$2" "$3" || obtain "$2" "$3" "$1/$2/$3/usr/bin/$3"
  echo "$1/$2/$3/usr/bin/$3"
}
