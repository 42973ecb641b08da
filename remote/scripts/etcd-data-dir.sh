source lib.sh

if [[ -f $DATA_DIR/member/snap/db ]]; then emit holds-data yes; fi
if etcd_uses "$DATA_DIR"; then
  emit in-use yes
elif [[ -n $(etcd_processes) ]]; then
  emit in-use no
fi
# du complains when etcd rotates a file under it.
emit bytes "$(du -sB1 -- "$DATA_DIR/" 2>/dev/null | cut -f1 || true)"

if [[ $CONFIGURED != "$DATA_DIR" && -L $CONFIGURED && $CONFIGURED -ef $DATA_DIR ]]; then
  emit configured link
elif [[ $CONFIGURED == "$DATA_DIR" || $CONFIGURED -ef $DATA_DIR ]]; then
  emit configured same
elif [[ ! -e $CONFIGURED ]]; then
  emit configured absent
elif [[ -d $CONFIGURED/member ]]; then
  emit configured stale
elif [[ -d $CONFIGURED && -z $(ls -A -- "$CONFIGURED/") ]]; then
  emit configured empty
else
  emit configured other
fi
