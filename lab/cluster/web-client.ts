import { WEB_ADDRESS } from '../addresses.js';
import { outputOf, resultOf, start } from '../host/process.js';
import { waitFor } from '../host/waiting.js';
import type { Machine } from '../machine/machine.js';

export interface WebWatch {
  /** `failed` has a line for each failure, with its time and exit status (143 is a timeout), to lay beside a run's log. */
  stop(): Promise<{ requests: number; failures: number; failed: string[] }>;
}

const LIMIT_SECONDS = 3600;
const REQUEST = `busybox timeout 3 busybox wget -q -O /dev/null http://${WEB_ADDRESS}/`;

// `read` is the pause between requests. It sees the end of input when the caller stops the watch, or dies.
const CLIENT = `requests=0
while ((SECONDS < ${LIMIT_SECONDS})); do
  ((++requests)); ${REQUEST} || echo "exit status $? at $(date +%T)"
  read -rt 0.2; (($? > 128)) || break
done
echo "$requests"`;

export async function waitForWeb(hub: Machine): Promise<void> {
  await waitFor('the web Service to answer', 120, () => hub.sh(REQUEST));
}

/** The client runs on the hub, which routes Service addresses to cp1 and so through kube-proxy's rules there. */
export function watchWeb(hub: Machine): WebWatch {
  const client = start(hub.command(['bash', '-c', CLIENT]));
  const result = resultOf(client);
  return {
    async stop() {
      client.stdin.end();
      const failed = outputOf('The web client', await result)
        .trim()
        .split('\n');
      return { requests: Number(failed.pop()), failures: failed.length, failed };
    },
  };
}
