# What tells which Node this host is. It writes nothing.
source lib.sh

emit_file machine-id /etc/machine-id
emit addresses "$(hostname -I 2>/dev/null || true)"
