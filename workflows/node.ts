import { CancellationScope } from '@temporalio/workflow';
import type { ClusterRef } from '../activities/types.js';
import type { NodeRef } from '../model/facts.js';
import { isAccessFault } from '../model/fault.js';
import { trusted } from './call-step.js';
import type { StopReason } from './messages.js';
import { NodeSkipped, type RunStep, StepFailed, Stopped, Supervisor } from './supervisor.js';

export interface NodeInput {
  ref: ClusterRef;
  node: NodeRef;
  hop: string;
  backup: string;
  retries: number;
  onFailure: 'wait' | 'rollback-node';
}

/** One kubelet's upgrade. On a control plane, kubeadm has run already. */
export function upgradeNode(untrusted: NodeInput | undefined): Promise<{ end: 'done' | 'skipped' | StopReason }> {
  const input = trusted(untrusted, 'node');
  const { node, hop } = input;
  const run = new Supervisor(input.ref);
  run.retries = input.retries;
  let kubeletTouched = false;

  const upgrade = async (step: RunStep): Promise<void> => {
    if (node.role === 'worker') {
      await step('kubeadm', { node, hop });
      await step('kubelet-config', { node, hop });
    }
    await step('drain', { node, hop });
    kubeletTouched = true;
    await step('kubelet', { node, hop });
    await step('uncordon', { node, hop });
  };

  return CancellationScope.nonCancellable(async () => {
    try {
      await (input.onFailure === 'wait' ? upgrade(run.step) : rollingBackOnFailure(run, input, upgrade));
      return { end: 'done' };
    } catch (error) {
      if (!(error instanceof NodeSkipped || error instanceof Stopped)) throw error;
      const end = error instanceof Stopped ? error.reason : 'skipped';
      // A node that was only drained is as good as before. One whose kubelet is in doubt stays out of service.
      if (!kubeletTouched && end !== 'orphaned') await run.tidy('uncordon', { node, hop });
      return { end };
    }
  });
}

async function rollingBackOnFailure(
  run: Supervisor,
  input: NodeInput,
  upgrade: (step: RunStep) => Promise<void>,
): Promise<void> {
  // A control plane's saved kubelet files are older than its kubeadm run, which a retry here would not repeat.
  const mayRollBack = ({ fault, step }: StepFailed): boolean =>
    input.node.role === 'worker' &&
    step !== 'uncordon' &&
    !isAccessFault(fault) &&
    !['locked', 'engine'].includes(fault.code);
  for (;;) {
    try {
      return await upgrade(run.stepUnless(mayRollBack));
    } catch (error) {
      if (!(error instanceof StepFailed)) throw error;
      await rollBackNode(run, input, true);
      await run.askOperator(error, true);
    }
  }
}

/** Takes one kubelet back to a backup. Without an API server it can be neither drained nor uncordoned. */
export async function rollBackNode(
  run: Supervisor,
  { node, hop, backup }: Pick<NodeInput, 'node' | 'hop' | 'backup'>,
  apiUp: boolean,
): Promise<void> {
  if (apiUp) await run.step('drain', { node, hop, returningTo: backup });
  await run.step('restore-kubelet', { node, hop, backup, apiUp });
  if (apiUp) await run.step('uncordon', { node, hop });
}
