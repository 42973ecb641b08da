source job-lib.sh

if [[ -n $WAIT ]]; then
  for _ in {1..60}; do
    if [[ -e $folder/status ]]; then break; fi
    sleep 0.05
  done
else
  emit_jobs
fi
emit state "$(job_state)"
if [[ -f $folder/starts ]]; then emit starts "$(wc -l <"$folder/starts")"; fi
[[ -f $folder/log ]] || exit 0

# Of a log that has grown by more than this since the last look, only the end is sent.
MOST_BYTES=524288
size=$(stat -c %s "$folder/log")
from=$((size - OFFSET > MOST_BYTES ? size - MOST_BYTES : OFFSET))
emit from "$from"
dd if="$folder/log" iflag=skip_bytes,count_bytes skip="$from" count=$((size - from)) bs=64K status=none | emit log
