import type { NodeRef } from '../../model/facts.js';
import { isBusy } from '../../remote/job.js';
import { MINUTE, type Step } from '../step.js';

/** Waits for the commands of the run that is being undone: one that is still going would change what we observe. */
export function settle(step: Step, { node }: { node: NodeRef }): Promise<void> {
  const wait = {
    what: `a command on ${node.name} to end`,
    timeoutMs: 30 * MINUTE,
    remedy: "See `systemctl status 'kubeferry-*'` on the node.",
  };
  return step.waitFor(wait, async () => ((await isBusy(step.cluster.host(node))) ? 'It is still running.' : undefined));
}
