import { CancellationScope } from '@temporalio/workflow';
import type { ClusterRef } from '../activities/types.js';
import type { NodeRef } from '../model/facts.js';
import type { Finding } from '../model/finding.js';
import { describeLock } from '../model/lock.js';
import { newClusterSummary } from '../model/run.js';
import { Calendar } from './calendar.js';
import { Stopped } from './link.js';
import type { ClusterOutcome, StopReason } from './messages.js';
import { NodeSkipped, StepFailed, Supervisor } from './supervisor.js';

const NODES_AT_ONCE = 10;

/** Ends a cluster's run before anything has been disrupted. */
export class Blocked extends Error {
  constructor(readonly blockers: Finding[]) {
    super('blocked');
  }

  static by(check: string, { message, remedy }: { message: string; remedy: string }): Blocked {
    return new Blocked([
      { check, severity: 'blocker', blocking: true, ignored: false, fixable: false, nodes: [], message, remedy },
    ]);
  }
}

/** What every kind of run shares in one cluster: its lock, its skipped nodes, and how it ends. */
export class ClusterRun extends Supervisor {
  readonly outcome: ClusterOutcome = { ...newClusterSummary(this.ref.cluster), notes: this.notes };
  readonly calendar = new Calendar(this);
  /** What to see to, in this order, if the run ends early. */
  readonly ifCutShort = new Set<(reason: StopReason | undefined) => Promise<void>>();
  /** How often each node's workflow has been started. */
  readonly turns = new Map<string, number>();
  private mayHoldLock = false;

  /** The whole of a cluster's workflow. However `work` ends, the lock is seen to and the cordons are listed. */
  static conduct(ref: ClusterRef, work: (run: ClusterRun) => Promise<void>): Promise<ClusterOutcome> {
    const run = new ClusterRun(ref);
    return CancellationScope.nonCancellable(async () => {
      try {
        await work(run);
        if (run.mayHoldLock) await run.step('unlock', {});
        run.outcome.state = run.outcome.skippedNodes.length > 0 ? 'partial' : 'succeeded';
      } catch (error) {
        if (error instanceof Blocked) run.outcome.blockers = error.blockers;
        else if (!(error instanceof Stopped)) throw error;
        await run.endEarly(error instanceof Stopped ? error.reason : undefined);
      }
      if (run.outcome.disrupted && run.outcome.state !== 'succeeded') await run.listCordons();
      return run.outcome;
    });
  }

  async discover(): Promise<void> {
    const { controlPlanes, policy } = await this.step('discover', {});
    this.ref = { ...this.ref, controlPlanes };
    this.policy = policy;
  }

  async lock(): Promise<void> {
    this.mayHoldLock = true;
    const { heldBy } = await this.step('lock', {});
    if (heldBy) throw Blocked.by('cluster-lock', describeLock(this.ref.cluster, heldBy));
  }

  /** One node after another. */
  inTurn(nodes: readonly NodeRef[], work: (node: NodeRef) => Promise<unknown>): Promise<void> {
    return this.forEach(nodes, 1, work);
  }

  /** For steps that disrupt nothing. */
  sideBySide(nodes: readonly NodeRef[], work: (node: NodeRef) => Promise<unknown>): Promise<void> {
    return this.forEach(nodes, NODES_AT_ONCE, work);
  }

  withoutSkipped(nodes: readonly NodeRef[]): NodeRef[] {
    return nodes.filter(({ name }) => !this.outcome.skippedNodes.includes(name));
  }

  /** A node that the operator skips meanwhile is left out from then on. */
  async onNode(node: NodeRef, work: (node: NodeRef) => Promise<unknown>): Promise<void> {
    try {
      await work(node);
    } catch (error) {
      if (!(error instanceof NodeSkipped)) throw error;
      this.outcome.skippedNodes.push(node.name);
    }
  }

  private async forEach(
    nodes: readonly NodeRef[],
    width: number,
    work: (node: NodeRef) => Promise<unknown>,
  ): Promise<void> {
    const queue = this.withoutSkipped(nodes);
    const lane = async (): Promise<void> => {
      for (let node = queue.shift(); node; node = queue.shift()) {
        await this.checkpoint();
        await this.onNode(node, work);
      }
    };
    await settleAll(Array.from({ length: width }, lane));
  }

  private async endEarly(reason: StopReason | undefined): Promise<void> {
    this.outcome.state = reason === undefined ? 'failed' : reason === 'skip-cluster' ? 'skipped' : 'aborted';
    if (reason !== 'orphaned') for (const seeTo of this.ifCutShort) await seeTo(reason);
    if (!this.mayHoldLock || reason === 'hand-over') return;
    const result = reason === 'orphaned' ? undefined : await this.tidy('unlock', {});
    if (reason !== 'orphaned' && !(result instanceof StepFailed)) return;
    const remedy = `kubeferry unlock --cluster ${this.ref.cluster} --reason TEXT`;
    this.notes.push(
      `The cluster is still locked. ${result?.message ?? 'The run was terminated.'} Release it with: ${remedy}`,
    );
  }

  private async listCordons(): Promise<void> {
    const cordoned = await this.tidy('list-cordons', {});
    if (cordoned instanceof StepFailed) this.notes.push(`Nodes may be left cordoned. ${cordoned.message}`);
    else this.outcome.cordoned = cordoned;
  }
}

/** Like `Promise.all`, but it lets every step end before it throws. */
export async function settleAll<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
