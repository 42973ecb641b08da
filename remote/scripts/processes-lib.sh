# A control plane's static pods, seen without the runtime or the API.

# is_static_pod /proc/PID: in the host's network, and in a pod whose UID has no dashes. An external etcd may be a
# service of the same host, and any pod may run a program of the same name.
is_static_pod() {
  [[ $1/ns/net -ef /proc/1/ns/net ]] && grep -qsE 'kubepods| /dev/termination-log ' "$1"/{cgroup,mountinfo} &&
    ! grep -qsE 'pod[0-9a-f]{8}[-_]' "$1/cgroup"
}

processes_of() {
  local name
  while IFS= read -r name; do
    name=${name%/comm}
    if is_static_pod "$name"; then echo "${name#/proc/}"; fi
  done < <(grep -lsx -- "${1:0:15}" /proc/[0-9]*/comm)
}

api_listens() { (: <>"/dev/tcp/$ADDRESS/$PORT") 2>/dev/null; }

# It fails if there was none.
kill_api_server() {
  local processes
  mapfile -t processes < <(processes_of kube-apiserver)
  kill -KILL "${processes[@]}" 2>/dev/null
}
