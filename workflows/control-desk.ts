import {
  ApplicationFailure,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  getExternalWorkflowHandle,
  log,
  proxyActivities,
  setHandler,
} from '@temporalio/workflow';
import type { RecordActivities } from '../activities/types.js';
import { failuresFor, refusalOf } from '../model/controls.js';
import {
  type ClusterSummary,
  type Control,
  finalState,
  newClusterSummary,
  type RunRequest,
  type RunSummary,
} from '../model/run.js';
import {
  CONTROL_UPDATE,
  DIRECTIVE_SIGNAL,
  type Directive,
  REPORT_SIGNAL,
  type Report,
  type StopReason,
  SUMMARY_QUERY,
} from './messages.js';

const { recordRun } = proxyActivities<RecordActivities>({
  startToCloseTimeout: '20 seconds',
  retry: { maximumAttempts: 3 },
});

type WithoutId<T> = T extends unknown ? Omit<T, 'id'> : never;

/** The one place where operators' controls arrive, are judged and recorded, and are sent down to whoever waits. */
export class ControlDesk {
  readonly run: RunSummary;
  /** The workflows of the clusters under way, by cluster. */
  private readonly underWay = new Map<string, string>();
  private readonly stops = new Map<string, StopReason>();
  private readonly seen = new Set<string>();
  private directives = 0;
  private outbox = Promise.resolve();
  private recording = Promise.resolve();

  constructor(request: RunRequest) {
    const clusters = request.clusters.map(newClusterSummary);
    const startedAt = new Date().toISOString();
    this.run = {
      request,
      state: 'running',
      requested: null,
      startedAt,
      endedAt: null,
      clusters,
      failures: [],
      controls: [],
    };
    setHandler(defineQuery(SUMMARY_QUERY), () => this.run);
    setHandler(defineSignal<[Report | undefined]>(REPORT_SIGNAL), (report) => this.hear(report));
    setHandler(defineUpdate<RunSummary, [Control]>(CONTROL_UPDATE), (control) => this.obey(control), {
      validator: (control) => this.judge(control),
    });
    this.record();
  }

  /** Waits out a pause. Returns whether the run may go on to another cluster. */
  async mayGoOn(): Promise<boolean> {
    await condition(() => this.run.requested !== 'pause');
    return this.run.requested !== 'abort';
  }

  /** Call it before the cluster's workflow is started, and `started` after. A control in between is sent on then. */
  starting(cluster: ClusterSummary): void {
    cluster.state = 'running';
    this.refresh();
  }

  started(cluster: ClusterSummary, workflowId: string): void {
    this.underWay.set(cluster.name, workflowId);
    const reason = this.stops.get(cluster.name);
    if (reason) this.send(workflowId, { directive: 'stop', reason });
    else if (this.run.requested === 'pause') this.send(workflowId, { directive: 'pause' });
  }

  ended(cluster: ClusterSummary, outcome: Partial<ClusterSummary>): void {
    Object.assign(cluster, outcome);
    this.underWay.delete(cluster.name);
    this.run.failures = this.run.failures.filter((failure) => failure.cluster !== cluster.name);
    this.refresh();
  }

  async close(): Promise<RunSummary> {
    const state = finalState(this.run.clusters, this.run.requested === 'abort');
    Object.assign(this.run, { state, requested: null, endedAt: new Date().toISOString() });
    this.record();
    await this.recording;
    return this.run;
  }

  private judge(control: Control | undefined): void {
    const refusal =
      control?.action === undefined || this.seen.has(control.id)
        ? { message: 'This control did not come from kubeferry, or is a copy of an old one.', remedy: 'Send it again.' }
        : refusalOf(this.run, control);
    if (refusal) throw ApplicationFailure.create({ type: 'Refusal', message: refusal.message, details: [refusal] });
  }

  private obey(control: Control): RunSummary {
    const { run } = this;
    this.seen.add(control.id);
    run.controls.push({ ...control, time: new Date().toISOString() });
    switch (control.action) {
      case 'retry':
        this.decide(control, (failure) => ({
          directive: 'retry',
          failure,
          options: { drainTimeout: control.drainTimeout, deletePods: control.deletePods },
        }));
        break;
      case 'skip':
        if (control.node !== undefined) this.skipNode(control, control.node);
        else
          for (const cluster of run.clusters) if (cluster.name === control.cluster) this.stop(cluster, 'skip-cluster');
        break;
      case 'pause':
      case 'resume':
        run.requested = control.action === 'pause' ? 'pause' : null;
        for (const workflowId of this.underWay.values()) this.send(workflowId, { directive: control.action });
        for (const cluster of run.clusters) if (cluster.state === 'paused') cluster.state = 'running';
        break;
      case 'abort':
      case 'rollback':
        run.requested = 'abort';
        for (const cluster of run.clusters) {
          this.stop(
            cluster,
            control.action === 'rollback' && control.clusters.includes(cluster.name) ? 'hand-over' : 'abort',
          );
        }
    }
    this.refresh();
    this.record();
    return run;
  }

  private skipNode(where: { cluster?: string; node?: string }, node: string): void {
    for (const failure of failuresFor(this.run, where)) {
      this.run.clusters.find(({ name }) => name === failure.cluster)?.skippedNodes.push(node);
    }
    this.decide(where, (failure) => ({ directive: 'skip-node', failure }));
  }

  private decide(
    where: { cluster?: string; node?: string },
    directive: (failure: string) => WithoutId<Directive>,
  ): void {
    const answered = failuresFor(this.run, where);
    for (const failure of answered) this.send(failure.workflowId, directive(failure.id));
    this.run.failures = this.run.failures.filter((failure) => !answered.includes(failure));
  }

  private stop(cluster: ClusterSummary, reason: StopReason): void {
    this.stops.set(cluster.name, reason);
    this.run.failures = this.run.failures.filter((failure) => failure.cluster !== cluster.name);
    if (cluster.state === 'pending' && reason === 'skip-cluster') cluster.state = 'skipped';
    if (cluster.state === 'paused') cluster.state = 'running';
    const workflowId = this.underWay.get(cluster.name);
    if (workflowId) this.send(workflowId, { directive: 'stop', reason });
  }

  private hear(report: Report | undefined): void {
    if (report?.report === undefined || this.seen.has(report.id) || this.stops.has(report.cluster)) return;
    this.seen.add(report.id);
    const cluster = this.run.clusters.find(({ name }) => name === report.cluster);
    if (report.report === 'failure') {
      this.run.failures.push(report.failure);
      this.record();
    } else if (cluster?.state === 'running' && this.run.requested === 'pause') cluster.state = 'paused';
    this.refresh();
  }

  private refresh(): void {
    const { run } = this;
    for (const cluster of run.clusters) {
      if (run.failures.some((failure) => failure.cluster === cluster.name)) cluster.state = 'waiting';
      else if (cluster.state === 'waiting') cluster.state = 'running';
    }
    const atRest = run.requested === 'pause' && !run.clusters.some(({ state }) => state === 'running');
    run.state = run.failures.length > 0 ? 'waiting' : atRest ? 'paused' : 'running';
  }

  /** In order, so that a resume cannot overtake its pause. A workflow that has just ended needs no telling. */
  private send(workflowId: string, directive: WithoutId<Directive>): void {
    const message = { ...directive, id: String(++this.directives) };
    const signal = (): Promise<void> => getExternalWorkflowHandle(workflowId).signal(DIRECTIVE_SIGNAL, message);
    this.outbox = this.outbox.then(signal).catch(() => {});
  }

  /** The history is the record that counts, so a store that is full does not keep an operator from aborting. */
  private record(): void {
    this.recording = this.recording
      .then(() => recordRun(this.run))
      .catch(() => log.warn('Cannot record the run in the store'));
  }
}
