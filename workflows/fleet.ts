import { CancellationScope, ChildWorkflowFailure, ParentClosePolicy, startChild } from '@temporalio/workflow';
import type { ClusterSummary, RunKind, RunSummary } from '../model/run.js';
import { backUpCluster } from './backup.js';
import { trusted } from './call-step.js';
import { upgradeCluster } from './cluster.js';
import { ControlDesk } from './control-desk.js';
import type { FleetInput } from './messages.js';
import { rollBackCluster } from './rollback.js';

const CLUSTER_WORKFLOWS = {
  upgrade: upgradeCluster,
  prepare: upgradeCluster,
  backup: backUpCluster,
  rollback: rollBackCluster,
  restore: rollBackCluster,
} satisfies Record<RunKind, unknown>;

/** A run: its clusters one at a time, until one of them fails or is aborted. Temporal's own cancellation is ignored. */
export function runFleet(untrusted: FleetInput | undefined): Promise<RunSummary> {
  const input = trusted(untrusted, 'request');
  return CancellationScope.nonCancellable(async () => {
    const desk = new ControlDesk(input.request);
    for (const cluster of desk.run.clusters) {
      if (!(await desk.mayGoOn())) break;
      if (cluster.state === 'pending') await runCluster(desk, cluster, input);
      if (cluster.state === 'failed' || cluster.state === 'aborted') break;
    }
    return desk.close();
  });
}

async function runCluster(
  desk: ControlDesk,
  cluster: ClusterSummary,
  { request: whole, wayBack }: FleetInput,
): Promise<void> {
  const { clusters: _clusters, ...request } = whole;
  desk.starting(cluster);
  const child = await startChild(CLUSTER_WORKFLOWS[request.kind], {
    workflowId: `${request.run}/${cluster.name}`,
    args: [{ ref: { request, cluster: cluster.name, controlPlanes: [] }, wayBack }],
    // The child takes this as a request to stop between nodes.
    parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
  });
  desk.started(cluster, child.workflowId);
  try {
    desk.ended(cluster, trusted(await child.result(), 'state'));
  } catch (error) {
    if (!(error instanceof ChildWorkflowFailure)) throw error;
    const note = `Its workflow was ended from outside (${error.cause?.message}). The cluster may be locked, and a node cordoned.`;
    desk.ended(cluster, { state: 'failed', disrupted: true, notes: [note] });
  }
}
