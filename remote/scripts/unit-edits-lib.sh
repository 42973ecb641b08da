# Edits to the systemd files of Kubernetes's packages, which a new version replaces without a word. Needs lib.sh.

# edited_package_files KIND: one path a line. Configuration files are left out, since the package manager keeps those.
edited_package_files() {
  { case $1 in apt) dpkg --verify kubeadm kubelet ;; dnf) rpm --verify --nodeps kubeadm kubelet ;; esac || true; } 2>/dev/null |
    sed -nE 's#^(..5\S*|missing) +(/\S*(/systemd/system/kubelet\.service\S*|/bin/kube(let|adm)))$#\2#p' |
    while read -r path; do
      # One of the same name under /etc is in force instead.
      if [[ $path != */systemd/* || ! -e /etc/systemd/${path#*/systemd/} ]]; then echo "$path"; fi
    done
}

# units_are_as_packaged KIND: the package manager's own check reads the programs too, for a third of an installation's time.
units_are_as_packaged() {
  case $1 in
  apt) { dpkg-query --control-show kubeadm md5sums && dpkg-query --control-show kubelet md5sums; } | grep /systemd/ | md5sum --check --status ;;
  dnf) rpm -q --qf '[%{FILEDIGESTS}  %{FILENAMES}\n]' kubeadm kubelet | grep '^[^ ].*/systemd/' | sha256sum --check --status --strict ;;
  esac
} 2>/dev/null

# keep_unit_edits KIND: a copy under /etc hides the package's file, now and after every later version.
keep_unit_edits() {
  local path copy
  if units_are_as_packaged "$1"; then return; fi
  while read -r path; do
    [[ $path == */systemd/* ]] || continue
    copy=/etc/systemd/${path#*/systemd/}
    if [[ ! -e $path && $path != *.conf ]]; then continue; fi
    mkdir -p "${copy%/*}"
    { cat -- "$path" 2>/dev/null || true; } | replace_file "$copy"
    chmod 644 "$copy"
    echo "Kept the edited $path as $copy."
  done < <(edited_package_files "$1")
}
