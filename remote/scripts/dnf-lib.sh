source download-lib.sh

# After an interrupted transaction rpm knows two versions, and this prints both.
installed_version() { rpm -q --qf '%{VERSION}-%{RELEASE}\n' "$1" 2>/dev/null | grep '^[0-9]' || true; }

lock_list() {
  local path
  path=$(sed -nE 's/^locklist\s*=\s*//p' /etc/dnf/plugins/versionlock.conf 2>/dev/null || true)
  echo "${path:-/etc/dnf/plugins/versionlock.list}"
}

# private_dnf FOLDER ARGUMENT...: a dnf that knows only the Kubernetes repository in FOLDER, and no exclude or lock.
private_dnf() {
  local checks=('--setopt=*.gpgcheck=1')
  if [[ -n $UNSIGNED ]]; then checks=(); fi
  dnf -y --noplugins --setopt=reposdir="$1/repos" --setopt={cachedir,logdir,persistdir}="$1/cache" --enablerepo='*' \
    --disableexcludes=all --setopt='*.skip_if_unavailable=0' --setopt=install_weak_deps=0 --setopt=retries=1 \
    "${checks[@]}" "${@:2}"
}

list_offers() {
  mkdir -p "$1"/{repos,cache}
  write_entry "$2" "$1/repos/kubernetes.repo"
  private_dnf "$1" --refresh repoquery --available --arch "$(uname -m)" --qf '%{name} | %{version}-%{release}' kubeadm kubelet kubectl
}

# download FOLDER RELEASE NAME...: into FOLDER/rpms, with what they need and the host lacks. dnf checks the signatures.
download() {
  local folder=$1 release=$2 name offers version verb keys=('--setopt=*.gpgkey=')
  # With -y, dnf would trust whatever key the repository names. Only a host that has no Kubernetes yet may take it.
  if [[ -n ${REQUIRED[*]:-} ]]; then keys=(); fi
  offers=$(list_offers "$folder" "$(cut -d. -f2 <<<"$release")") || try_again "cannot read the package source for $release"
  for name in "${@:3}"; do
    version=$(awk -v n="$name" -v r="$release-" '$1 == n && index($3, r) == 1 {print $3}' <<<"$offers" | sort -V | tail -n1)
    [[ -n $version ]] || fail "the package source does not have $name $release"
    verb=install
    if grep -qxF "$version" <<<"$(installed_version "$name")"; then verb=reinstall; fi
    private_dnf "$folder" "${keys[@]}" --downloadonly --downloaddir "$folder/rpms" "$verb" "$name-$version" &>"$folder/output" && continue
    cat "$folder/output" >&2
    if grep -qiE 'GPG check FAILED|public key|not signed' "$folder/output"; then
      fail "$name $release is not signed with a key that rpm trusts. Import the repository's key with rpm --import"
    fi
    if grep -qE 'Problem|nothing provides' "$folder/output"; then
      fail "dnf cannot install $name $release from the Kubernetes source and what the host has: see the log for what it lacks"
    fi
    try_again "cannot download $name $release"
  done
}

stage() {
  local folder=$STATE/packages/$1 name names=()
  if [[ -e $folder/staged && -z ${REQUIRED[*]:-} ]]; then return 0; fi
  for name in kubeadm kubelet kubectl; do
    if is_wanted "$name"; then names+=("$name"); fi
  done
  download "$folder" "$1" "${names[@]}"
  sync "$folder"/rpms/*.rpm
  touch "$folder/staged"
}

# extract FOLDER NAME TARGET
extract() {
  local packages=("$1/rpms/$2"-[0-9]*.rpm)
  ((${#packages[@]} > 0)) && mkdir -p "$3" && rpm2archive - <"${packages[0]}" | tar -xzC "$3" "./usr/bin/$2"
}

unpack() {
  download "$1/$2" "$2" "$3"
  extract "$1/$2" "$3" "$1/$2/$3" || fail "cannot unpack $3 $2"
  echo "$1/$2/$3/usr/bin/$3"
}

unpack_staged() { [[ -e $STATE/packages/$2/staged ]] && extract "$STATE/packages/$2" "$3" "$1"; }
