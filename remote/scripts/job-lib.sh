source lib.sh

folder=$STATE/jobs/${JOB:-}

# The unit is asked first: a job writes its status before its unit ends, so no end is taken for an interruption.
job_state() {
  local unit
  unit=$(systemctl show "$UNIT" -p ActiveState --value)
  if [[ -s $folder/status ]]; then
    cat "$folder/status"
  elif [[ $unit == active || $unit == activating || $unit == deactivating ]]; then
    echo running
  elif [[ -e $folder/script ]]; then
    echo interrupted
  else
    echo new
  fi
}
