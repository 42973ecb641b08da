source lib.sh

# REQUIRED, if it is set, names programs to install although the host may not have them.
is_wanted() { [[ -n $(installed_version "$1") || " ${REQUIRED[*]:-} " == *" $1 "* ]]; }

# A detached command gets no login's environment. Never export these around kubeadm, which copies them into manifests.
use_proxy() {
  local name value
  if [[ -f /etc/environment ]]; then
    while IFS='=' read -r name value; do export "${name,,}=$value"; done < <(
      sed -nE "s/^\s*(export\s+)?((https?|no)_proxy)=[\"']?([^\"'[:space:]]*).*/\2=\4/Ip" /etc/environment
    )
  fi
  if [[ -n ${PROXY:-} ]]; then export http_proxy=$PROXY https_proxy=$PROXY; fi
}

# write_entry MINOR FILE: the host's own entry for Kubernetes, pointed at that minor. It may hold a password.
write_entry() {
  local index
  for index in "${!MINORS[@]}"; do
    if [[ ${MINORS[index]} == "$1" ]]; then (umask 077 && echo "${ENTRIES[index]}" >"$2"); fi
  done
}

point_source() {
  if [[ -n $SOURCE_TEXT ]] && ! cmp -s "$SOURCE_PATH" <(printf %s "$SOURCE_TEXT"); then
    printf %s "$SOURCE_TEXT" | replace_file "$SOURCE_PATH"
    echo "Pointed $SOURCE_PATH at the installed minor."
  fi
}

use_proxy
