import { ParentClosePolicy, startChild, workflowInfo } from '@temporalio/workflow';
import type { NodeRef } from '../model/facts.js';
import type { Hop } from '../model/hops.js';
import { listed } from '../model/text.js';
import { backUp } from './backup.js';
import { trusted } from './call-step.js';
import { Blocked, ClusterRun } from './cluster-run.js';
import type { ClusterInput, ClusterOutcome } from './messages.js';
import { type NodeInput, upgradeNode } from './node.js';
import { NodeSkipped, Stopped } from './supervisor.js';

/** One cluster's upgrade, or for `prepare` only its staging. */
export function upgradeCluster(input: ClusterInput | undefined): Promise<ClusterOutcome> {
  return ClusterRun.conduct(trusted(input, 'ref').ref, async (run) => {
    const onFailure = await run.discover();
    await run.lock();
    const plan = await run.step('preflight', {});
    if (plan.blockers.length > 0) throw new Blocked(plan.blockers);

    const stage = stager(run, plan.hops);
    const coreDnsRepository = await stage(plan.nodes);
    if (run.ref.request.kind === 'prepare') return;

    for (const { from, to: hop } of plan.hops) {
      await run.checkpoint();
      const work = await run.step('survey', { hop });
      await stage(work.nodes);
      const backup = await backUp(run, work.nodes, hop);

      await run.checkpoint();
      run.outcome.disrupted = true;
      await run.step('begin-hop', { hop, from, backup });
      // All API servers move before any kubelet: a new kubelet may not work with an old API server.
      await run.inTurn(work.controlPlanes, async (node) => {
        await run.step('kubeadm', { node, hop });
        const command = node === work.controlPlanes[0] ? 'apply' : 'node';
        await run.step('control-plane', { node, hop, command, coreDnsRepository });
      });
      await run.inTurn([...work.kubelets, ...work.workerNodes], (node) =>
        inChild(run, { node, hop, backup, onFailure }),
      );

      const behind = await run.step('verify', { hop, skipped: run.outcome.skippedNodes, checkVersions: true });
      if (hop === plan.hops.at(-1)?.to) noteLateNodes(run, behind);
    }
  });
}

/**
 * Returns a function that stages every hop on those of the nodes that it has not been given before. That returns
 * where it found CoreDNS, if a fix is to point kubeadm there.
 */
function stager(run: ClusterRun, hops: readonly Hop[]): (nodes: readonly NodeRef[]) => Promise<string | undefined> {
  const versions = hops.map(({ to }) => to);
  const staged = new Set<string>();
  return async (nodes) => {
    const fresh = nodes.filter(({ name }) => !staged.has(name));
    if (fresh.length === 0 || versions.length === 0) return undefined;
    await run.sideBySide(fresh, (node) => run.step('stage-packages', { node, versions }));
    const images = await run.step('list-images', { versions });
    await run.sideBySide(fresh, async (node) => {
      const blocker = await run.step('prepull', { node, images, disrupted: run.outcome.disrupted });
      if (blocker) throw new Blocked([blocker]);
    });
    for (const { name } of fresh) staged.add(name);
    return images.coreDnsRepository;
  };
}

async function inChild(run: ClusterRun, input: Omit<NodeInput, 'ref' | 'retries'>): Promise<void> {
  const child = await startChild(upgradeNode, {
    workflowId: `${workflowInfo().workflowId}/${input.hop}/${input.node.name}`,
    args: [{ ...input, ref: run.ref, retries: run.retries }],
    parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
  });
  const { end } = await run.follow(child);
  if (end === 'skipped') throw new NodeSkipped();
  if (end !== 'done') throw new Stopped(end);
}

function noteLateNodes({ outcome }: ClusterRun, behind: readonly string[]): void {
  const late = behind.filter((name) => !outcome.skippedNodes.includes(name));
  if (late.length === 0) return;
  outcome.skippedNodes.push(...late);
  outcome.notes.push(
    `${listed(late)} joined during the last hop with an older kubelet. Run the upgrade again for them.`,
  );
}
