# Takes a control plane out of service before its static pods stop, and keeps clients off it until it is ready again.
source processes-lib.sh

STEADY_SECONDS=3
CONTROLLERS=(kube-controller-manager kube-scheduler)
declare -A guards=()
refusing=()

# guard NAME COMMAND: `release NAME` runs COMMAND. If this script dies or overruns first, a unit of its own does.
# So COMMAND must be safe to run twice.
guard() {
  local wait="timeout $((RESTART_SECONDS + 120)) tail --pid=$$ -f /dev/null"
  systemctl stop "kubeferry.$1.service" 2>/dev/null || true
  systemd-run --quiet --collect --unit "kubeferry.$1.service" --setenv "PATH=$PATH" \
    /bin/sh -c "trap true TERM; $wait; trap '' TERM; $2"
  guards[$1]=$2
}

release() {
  sh -c "${guards[$1]}" || true
  systemctl stop "kubeferry.$1.service" 2>/dev/null || true
  unset "guards[$1]"
}

release_guards() {
  local name
  for name in "${!guards[@]}"; do release "$name"; done
}

# A load balancer sends a refused connection to another server. Open connections, and the node's own, are left alone.
refuse_new_clients() {
  if ((${#refusing[@]} > 0)); then return; fi
  firewall=iptables
  if [[ $ADDRESS == *:* ]]; then firewall=ip6tables; fi
  refusing=(INPUT ! -i lo -p tcp --dport "$((10#$PORT))" --syn -m comment --comment kubeferry -j REJECT --reject-with tcp-reset)
  guard admit-clients "while $firewall -w -D ${refusing[*]} 2>/dev/null; do true; done"
  "$firewall" -w 5 -I "${refusing[@]}" || echo "Without that firewall rule, clients may reach the API server before it is ready."
}

# A load balancer with no server left accepts a connection, and closes it later. The kubelet waits on such requests before
# it stops or starts a static pod: a new kubelet for 20 s. It gives up a refused one at once.
refuse_own_kubelet() {
  local server address rule
  server=$(kubectl --kubeconfig /etc/kubernetes/kubelet.conf config view --minify -o 'jsonpath={.clusters[0].cluster.server}') || return 0
  [[ $server =~ ^https://([[:alnum:]][[:alnum:].-]*):([1-9][0-9]*)/?$ ]] || return 0
  local host=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}
  address=$(timeout 2 getent ahostsv4 "$host" | awk 'NR == 1 { print $1 }') || return 0
  if [[ $address:$port == "$ADDRESS:$PORT" ]]; then return; fi
  rule=(OUTPUT -p tcp -d "$address" --dport "$port" --syn -m comment --comment kubeferry -j REJECT --reject-with tcp-reset)
  guard admit-kubelet "while iptables -w -D ${rule[*]} 2>/dev/null; do true; done"
  iptables -w 5 -I "${rule[@]}" || true
}

own_kubectl() {
  local host=$ADDRESS
  if [[ $host == *:* ]]; then host="[$host]"; fi
  kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$host:$PORT" --request-timeout 5s "$@" 2>/dev/null
}

ask_own_api() { own_kubectl get --raw "$1"; }

# A new API server answers 403 until it has loaded its roles.
admit_clients_if_ready() {
  api_listens && ask_own_api /readyz >/dev/null || return 1
  if [[ -n ${guards['admit-kubelet']:-} ]]; then release admit-kubelet; fi
  if ((${#refusing[@]} == 0)); then return 0; fi
  release admit-clients
  if "$firewall" -w -C "${refusing[@]}" 2>/dev/null; then fail "clients are still refused. Run: $firewall -D ${refusing[*]}"; fi
  refusing=()
  echo "The API server is ready, and takes clients again."
}

# release_lease COMPONENT: otherwise the cluster has no leader for it until the lease runs out, 15 s later. A holder is
# named after its host, so UNIQUE_HOSTNAME is empty where another control plane may have the same name.
release_lease() {
  local holder
  [[ -n $UNIQUE_HOSTNAME && -z $(processes_of "$1") ]] || return 0
  holder=$(own_kubectl -n kube-system get lease "$1" -o 'jsonpath={.spec.holderIdentity}') || return 0
  [[ $holder =~ ^"$UNIQUE_HOSTNAME"_[0-9a-f-]+$ ]] || return 0
  own_kubectl -n kube-system patch lease "$1" --type json -p "[
    {\"op\": \"test\", \"path\": \"/spec/holderIdentity\", \"value\": \"$holder\"},
    {\"op\": \"replace\", \"path\": \"/spec/holderIdentity\", \"value\": \"\"}]" >/dev/null || return 0
  echo "Released the lease of $1."
}

# stop_static_pods FUNCTION: `FUNCTION COMPONENT...` tells them to stop. Each goes before what it talks to.
stop_static_pods() {
  local component handshakes
  # With that delay, the load balancer is meant to learn of the end from /readyz, and no connection need be refused.
  grep -qsE -- '--shutdown-delay-duration=0*[1-9]' "$MANIFESTS/kube-apiserver.yaml" || refuse_new_clients
  # Time for a client that has just connected to send its request.
  sleep 0.5 &
  handshakes=$!
  if [[ -n $IS_ONLY_CONTROL_PLANE ]]; then refuse_own_kubelet; fi
  "$1" "${CONTROLLERS[@]}"
  await_exits "${CONTROLLERS[@]}"
  wait "$handshakes"
  # Last, so that the API server has turned its clients away before a new leader starts to load it.
  for component in "${CONTROLLERS[@]}"; do release_lease "$component"; done
  stop_api_server "$1" kube-apiserver
  if [[ -n ${KEEPS_ETCD:-} ]]; then return; fi
  "$1" etcd
  await_exits etcd
}

# stop_api_server COMMAND...: once it has closed its port and had a moment for the requests in flight, only watches are
# left, and their clients reconnect. COMMAND comes last: a kubelet that is at work on the pod holds the API server up
# just as it turns its clients away, and more of their requests cross that.
stop_api_server() {
  local processes deadline=$((SECONDS + 90))
  mapfile -t processes < <(processes_of kube-apiserver)
  echo "Stopping the API server."
  kill -TERM "${processes[@]}" 2>/dev/null || "$@"
  while api_listens; do
    ((SECONDS < deadline)) || fail "the API server still listens, 90 s after it was told to stop"
    sleep 0.2
  done
  refuse_new_clients
  for _ in {1..10}; do
    if kill -0 "${processes[@]}" 2>/dev/null; then sleep 0.2; fi
  done
  "$@"
  # The second signal ends it. If it died before the kubelet had missed its manifest, the kubelet would start it again.
  await_exits kube-apiserver
  kill_api_server || true
}

# await_exits COMPONENT...: for 5 s at most. The kubelet sees to one that is slower.
await_exits() {
  local component deadline=$((SECONDS + 5))
  for component in "$@"; do
    while [[ -n $(processes_of "$component") ]] && ((SECONDS < deadline)); do sleep 0.1; done
  done
}

# await_steady DEADLINE LOOK COMPONENT...: until they keep running, and the function LOOK sets no $unmet.
await_steady() {
  local component processes running before='' since=$SECONDS
  while true; do
    unmet='' running=''
    for component in "${@:3}"; do
      processes=$(processes_of "$component")
      running+=" $processes"
      if [[ -z $processes ]]; then unmet=${unmet:-"$component is not running"}; fi
    done
    if [[ $running != "$before" ]]; then before=$running since=$SECONDS; fi
    "$2"
    if ((SECONDS - since < STEADY_SECONDS)); then unmet=${unmet:-"a static pod keeps restarting"}; fi
    if [[ -z $unmet ]]; then return 0; fi
    ((SECONDS < $1)) || return 1
    sleep 0.3
  done
}

look_at_api_server() {
  api_listens || unmet=${unmet:-"kube-apiserver does not listen"}
  if ((${#refusing[@]} > 0)); then admit_clients_if_ready || unmet=${unmet:-"kube-apiserver is not ready"}; fi
}

# await_control_plane DEADLINE
await_control_plane() { await_steady "$1" look_at_api_server "${COMPONENTS[@]}"; }

signal_to_stop() {
  local component processes
  for component in "$@"; do
    mapfile -t processes < <(processes_of "$component")
    kill -TERM "${processes[@]}" 2>/dev/null || true
  done
}
