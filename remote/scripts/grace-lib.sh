# Once etcd or the API server has closed its port, only watches keep it alive, until the kubelet kills it 30 s later.
# Meanwhile its clients hang. So while kubeadm runs, each is killed as soon as its requests in flight have had time to end.
source processes-lib.sh

IN_FLIGHT_SECONDS=3
watchers=()

# end_once_closed COMPONENT ANNOTATION [THEN]: the annotation holds its address. THEN runs once its port has closed.
end_once_closed() {
  local manifest=$MANIFESTS/$1.yaml process='' latest before ADDRESS PORT
  before=$(cat "$manifest" 2>/dev/null) || return 0
  [[ $before =~ $2:\ *\"?(https://)?\[?([0-9a-f.:]+)\]?:([0-9]+) ]] || return 0
  ADDRESS=${BASH_REMATCH[2]} PORT=${BASH_REMATCH[3]}
  api_listens || return 0
  # The one that was seen last under the old manifest. The API server may be restarted before its turn.
  while latest=$(processes_of "$1") && [[ $(cat "$manifest" 2>/dev/null) == "$before" ]]; do
    process=$latest
    sleep 0.5
  done
  [[ $process =~ ^[0-9]+$ ]] || return 0
  while [[ -e /proc/$process ]] && api_listens; do sleep 0.2; done
  "${3:-true}"
  sleep "$IN_FLIGHT_SECONDS"
  if grep -qsx -- "$1" "/proc/$process/comm" && kill -KILL "$process"; then
    echo "Ended the old $1, which had closed its port."
  fi
}

# Without its only etcd, an API server hangs each request for a minute. One may be the kubelet's, which then does not start
# the new etcd (kubernetes/kubeadm#2991). The kubelet starts the API server again.
end_stranded_api_server() {
  if grep -qsE -- '--etcd-servers=.*,' "$MANIFESTS/kube-apiserver.yaml"; then return; fi
  if kill_api_server; then echo "Ended the API server, whose etcd had closed its port."; fi
}

# cut_grace_periods_short AFTER_ETCD: a command for when etcd has closed its port.
cut_grace_periods_short() {
  end_once_closed etcd advertise-client-urls "$1" 2>/dev/null &
  watchers+=($!)
  end_once_closed kube-apiserver advertise-address.endpoint 2>/dev/null &
  watchers+=($!)
}

stop_watchers() { kill "${watchers[@]}" 2>/dev/null || true; }
