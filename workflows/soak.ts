import { trusted } from './call-step.js';
import { ClusterRun } from './cluster-run.js';
import { soak } from './gates.js';
import type { ClusterInput, ClusterOutcome } from './messages.js';

export interface SoakInput extends ClusterInput {
  wave: string;
  duration: string;
}

/** One cluster's part in its wave's soak. The cluster is unlocked, so it can be rolled back meanwhile. */
export function soakCluster(untrusted: SoakInput | undefined): Promise<ClusterOutcome> {
  const { ref, wave, duration } = trusted(untrusted, 'duration');
  return ClusterRun.conduct(ref, async (run) => {
    run.policy = await run.step('settings', {});
    await soak(run, `The wave ${wave}`, duration, {});
  });
}
