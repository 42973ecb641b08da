source job-lib.sh

mkdir -p "$STATE"
(umask 077 && mkdir -p "$folder")

# Two workers may get here at once. The second finds the job running, or done.
exec 9<"$folder"
flock 9
case $(job_state) in new | interrupted | 75) ;; *) exit 0 ;; esac

# A unit that has written its status may take a moment to go.
systemctl stop "$UNIT" 2>/dev/null || true
rm -f "$folder/status"
echo >>"$folder/starts"
printf %s "$SCRIPT" >"$folder/script"
cat >"$folder/run" <<'RUN'
flock --close /run/kubeferry-job.lock bash script >>log 2>&1 </dev/null
status=$?
# Ended by a signal, as at a shutdown: an interruption, which leaves no status.
if [ "$status" -le 128 ]; then echo "$status" >status.next && sync status.next && mv status.next status; fi
RUN
systemd-run --quiet --collect --unit "$UNIT" --description "kubeferry $JOB" -p WorkingDirectory="$folder" /bin/sh run
