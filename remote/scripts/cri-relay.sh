# Joins stdin and stdout to the runtime's socket. Only root may open it, so sshd cannot forward to it, and a host need
# not have socat or crictl. systemd, which it does have, connects a unit's stdin to a socket when given its path.
source lib.sh

socket=$(cri_socket)
[[ -S $socket ]] || try_again "the container runtime has no socket at $socket"
make_scratch
mkfifo "$scratch/requests" "$scratch/answers"
systemd-run --quiet --collect -p Type=exec -p WorkingDirectory="$scratch" -p StandardInput="file:$socket" \
  -p StandardOutput="file:$socket" -p StandardError=null -p RuntimeMaxSec=1h \
  /bin/sh -c 'exec 3<&0; cat <&3 >answers & exec cat requests' || try_again "cannot connect to $socket"
exec 3<&0
cat <&3 >"$scratch/requests" 2>/dev/null &
cat "$scratch/answers"
kill $! 2>/dev/null || true
