source job-lib.sh

if [[ -n $WAIT ]]; then
  for _ in {1..20}; do
    if [[ -e $folder/status ]]; then break; fi
    sleep 0.1
  done
fi
emit state "$(job_state)"
if [[ -f $folder/log ]]; then tail -n "+$((SKIP + 1))" "$folder/log" | emit log; fi
