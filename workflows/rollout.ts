import { condition, ParentClosePolicy, startChild, workflowInfo } from '@temporalio/workflow';
import type { StepResult } from '../activities/types.js';
import type { NodeRef } from '../model/facts.js';
import { searchAttributes } from '../model/labels.js';
import { PENDING_TAINT, type Stretch } from '../model/rollout.js';
import type { ClusterRun } from './cluster-run.js';
import { passGates, soak } from './gates.js';
import { Stopped } from './link.js';
import { type NodeInput, occasionOf, upgradeNode } from './node.js';
import { NodeSkipped, StepFailed } from './supervisor.js';

/** How far down the queue a node is looked for that may start. */
const LOOK_AHEAD = 100;

type Place = Pick<NodeInput, 'from' | 'hop' | 'backup'>;

/** The control planes' own kubelets, one at a time. */
export function upgradeKubelets(run: ClusterRun, place: Place, nodes: readonly NodeRef[]): Promise<void> {
  return run.inTurn(nodes, async (node) => {
    do {
      await run.calendar.clearance();
      await passGates(run, occasionOf(place, node));
    } while (!(await run.calendar.isClear()));
    await inChild(run, place, node);
  });
}

export async function upgradeWorkerNodes(run: ClusterRun, place: Place, work: StepResult<'survey'>): Promise<void> {
  const { from, hop } = place;
  if (work.configOnly.length > 0) await run.calendar.clearance();
  await run.sideBySide(work.configOnly, async (node) => {
    await run.step('kubeadm', { node, hop });
    await run.step('config-only', { node, hop });
  });

  const due = run.withoutSkipped(work.stretches.flatMap(({ nodes }) => nodes)).map(({ name }) => name);
  const steers = due.length > 1;
  const cleanUp = (): Promise<void> => removeTaints(run);
  if (steers) {
    await run.calendar.clearance();
    run.ifCutShort.add(cleanUp);
    await run.step('steer', { hop, nodes: due });
  }
  for (const stretch of work.stretches) {
    await slide(run, place, stretch);
    if (stretch.soak)
      await soak(run, `The group ${stretch.group} of ${run.ref.cluster}`, stretch.soak, { from, to: hop, hop });
  }
  if (steers) await run.step('unsteer', {});
  run.ifCutShort.delete(cleanUp);
}

export async function removeTaints(run: ClusterRun): Promise<void> {
  const result = await run.tidy('unsteer', {});
  if (result instanceof StepFailed)
    run.notes.push(`Nodes may be left tainted. ${result.message} Run: kubectl taint nodes --all ${PENDING_TAINT.key}-`);
}

/** A sliding window: whenever a node ends, the next that may start does. Whatever happens, those under way finish. */
async function slide(run: ClusterRun, place: Place, { group, nodes }: Stretch): Promise<void> {
  const queue = new Map(run.withoutSkipped(nodes).map((node) => [node.name, node]));
  const busy = new Set<string>();
  const errors: unknown[] = [];
  let ended = 0;
  const start = (node: NodeRef): void => {
    queue.delete(node.name);
    busy.add(node.name);
    void run
      .onNode(node, () => inChild(run, place, node))
      .catch((error: unknown) => errors.push(error))
      .finally(() => {
        busy.delete(node.name);
        ended++;
      });
  };
  const mayStart = async (): Promise<boolean> => (await run.calendar.isClear()) && errors.length === 0;
  const pick = async (waiting: string[]): Promise<string[]> =>
    run.link.interruptibly(() => run.step('pick-nodes', { hop: place.hop, group, waiting, busy: [...busy] }));

  const startNext = async (): Promise<void> => {
    for (const name of await pick([...queue.keys()].slice(0, LOOK_AHEAD))) {
      const node = queue.get(name) as NodeRef;
      if ((await run.currentPolicy()).gates.length > 0) {
        await passGates(run, occasionOf(place, node));
        // A gate may have taken hours, so all that let the node start is asked again.
        if (!(await mayStart()) || (await pick([name])).length === 0) return;
      }
      if (!(await mayStart())) return;
      start(node);
    }
  };

  try {
    while (queue.size > 0 && errors.length === 0) {
      if (busy.size === 0) await run.calendar.clearance();
      const [endedBefore, heardBefore] = [ended, run.link.heard];
      if (await mayStart()) await startNext();
      await condition(() => busy.size === 0 || ended > endedBefore || run.link.heard > heardBefore);
    }
  } finally {
    await condition(() => busy.size === 0);
  }
  if (errors.length > 0) throw errors[0];
}

async function inChild(run: ClusterRun, place: Place, node: NodeRef): Promise<void> {
  // A node may be replaced by an older one of the same name, and an ID is good for one execution.
  const id = `${workflowInfo().workflowId}/${place.hop}/${node.name}`;
  const turn = (run.turns.get(id) ?? 0) + 1;
  run.turns.set(id, turn);
  const child = await startChild(upgradeNode, {
    workflowId: turn === 1 ? id : `${id}/${turn}`,
    staticSummary: `${node.name} to ${place.hop}`,
    typedSearchAttributes: searchAttributes(run.ref.request, { cluster: run.ref.cluster, node: node.name }),
    args: [{ ...place, node, ref: run.ref, policy: await run.currentPolicy() }],
    parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
  });
  const { end, notes } = await run.link.follow(child);
  run.notes.push(...notes);
  if (end === 'skipped') throw new NodeSkipped();
  if (end !== 'done') throw new Stopped(end);
}
