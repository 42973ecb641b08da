import {
  CancellationScope,
  type ChildWorkflowHandle,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  type Workflow,
  workflowInfo,
} from '@temporalio/workflow';
import type { ClusterRef, StepCall, StepInput, StepResult } from '../activities/types.js';
import type { NodeRef } from '../model/facts.js';
import type { FaultInfo } from '../model/fault.js';
import type { Failure, RetryOptions, StepName } from '../model/run.js';
import { callStep } from './call-step.js';
import { DIRECTIVE_SIGNAL, type Directive, REPORT_SIGNAL, type Report, type StopReason } from './messages.js';

/** Until the cluster's own setting is known, and where waiting long would help nobody. */
const FEW_RETRIES = 2;

export class Stopped extends Error {
  constructor(readonly reason: StopReason) {
    super(reason);
  }
}

export class NodeSkipped extends Error {}

export class StepFailed extends Error {
  constructor(
    readonly step: StepName,
    readonly node: NodeRef | undefined,
    readonly fault: FaultInfo,
  ) {
    super(fault.message);
  }
}

export type RunStep = <Name extends StepName>(name: Name, input: StepInput<Name>) => Promise<StepResult<Name>>;

/** Runs one workflow's steps, holds each that fails for an operator, and heeds what the fleet workflow sends down. */
export class Supervisor {
  retries = FEW_RETRIES;
  private paused = false;
  private stop?: StopReason;
  private child?: ChildWorkflowHandle<Workflow>;
  private reports = 0;
  private waiting = 0;
  private readonly heeded = new Set<string>();
  private readonly decisions = new Map<string, Directive>();
  private readonly attempts = new Map<string, number>();
  private readonly retryOptions = new Map<string | undefined, RetryOptions>();

  /** Construct it in the workflow's own scope, and run the steps in a non-cancellable one: no step is ever cut off. */
  constructor(public ref: ClusterRef) {
    setHandler(defineSignal<[Directive | undefined]>(DIRECTIVE_SIGNAL), (directive) => this.heed(directive));
    CancellationScope.current().cancelRequested.catch(() =>
      this.heed({ id: 'orphaned', directive: 'stop', reason: 'orphaned' }),
    );
  }

  /** Runs a step until it succeeds, or the operator skips its node or stops the run. */
  readonly step = this.stepUnless(() => false);

  /** Like `step`, but a failure that the caller will handle is thrown, and no operator is asked. */
  stepUnless(handled: (failure: StepFailed) => boolean): RunStep {
    return async <Name extends StepName>(name: Name, input: StepInput<Name>): Promise<StepResult<Name>> => {
      for (;;) {
        try {
          return await this.call(name, input, this.retries);
        } catch (error) {
          if (!(error instanceof StepFailed) || handled(error)) throw error;
          await this.askOperator(error);
        }
      }
    };
  }

  /** For tidying up once the run is stopping, when there is nobody to ask. Returns the fault, for the run's notes. */
  async tidy<Name extends StepName>(name: Name, input: StepInput<Name>): Promise<StepResult<Name> | StepFailed> {
    try {
      return await this.call(name, input, FEW_RETRIES);
    } catch (error) {
      if (error instanceof StepFailed) return error;
      throw error;
    }
  }

  /** Returns when the operator says to retry. */
  async askOperator({ step, node, fault }: StepFailed, rolledBack = false): Promise<void> {
    const id = this.nextReportId();
    const { cluster } = this.ref;
    const { workflowId } = workflowInfo();
    const about = { id, workflowId, cluster, node: node?.name, step, time: new Date().toISOString() };
    const failure: Failure = { ...fault, ...about, skippable: node?.role === 'worker', rolledBack };
    this.waiting++;
    if (!this.stop) await this.report({ id, cluster, report: 'failure', failure });
    await condition(() => this.decisions.has(id) || this.stop !== undefined);
    this.waiting--;
    const decision = this.decisions.get(id);
    if (decision?.directive === 'skip-node') throw new NodeSkipped();
    this.throwIfStopped();
    if (decision?.directive === 'retry') this.retryOptions.set(node?.name, decision.options);
  }

  /** The place between two nodes, where a pause or a stop takes effect and nothing new starts beside a failure. */
  async checkpoint(): Promise<void> {
    await condition(() => this.waiting === 0 || this.stop !== undefined);
    while (this.paused && !this.stop) {
      const heeded = this.heeded.size;
      await this.report({ id: this.nextReportId(), cluster: this.ref.cluster, report: 'paused' });
      await condition(() => this.heeded.size > heeded || this.stop !== undefined);
    }
    this.throwIfStopped();
  }

  /** Waits for a child workflow. A stop is passed on to it, where it ends a wait for an operator and nothing else. */
  async follow<Child extends Workflow>(child: ChildWorkflowHandle<Child>): ReturnType<typeof child.result> {
    this.child = child;
    this.passStopOn();
    try {
      return await child.result();
    } finally {
      this.child = undefined;
    }
  }

  private async call<Name extends StepName>(
    step: Name,
    input: StepInput<Name>,
    retries: number,
  ): Promise<StepResult<Name>> {
    const { node, hop } = input as StepCall['input'];
    const key = `${step} ${hop} ${node?.name}`;
    const attempt = (this.attempts.get(key) ?? 0) + 1;
    this.attempts.set(key, attempt);
    const result = await callStep(
      { step, ref: this.ref, input, attempt, retry: this.retryOptions.get(node?.name) },
      retries,
    );
    if (result.ok) return result.value;
    throw new StepFailed(step, node, result.fault);
  }

  private heed(directive: Directive | undefined): void {
    if (directive?.directive === undefined || this.heeded.has(directive.id)) return;
    this.heeded.add(directive.id);
    if ('failure' in directive) this.decisions.set(directive.failure, directive);
    else if (directive.directive !== 'stop') this.paused = directive.directive === 'pause';
    else {
      this.stop ??= directive.reason;
      this.passStopOn();
    }
  }

  private passStopOn(): void {
    const { stop: reason, child } = this;
    if (!reason || !child) return;
    const directive: Directive = { id: 'stop', directive: 'stop', reason };
    // A child that has just ended needs no telling.
    CancellationScope.nonCancellable(() => child.signal(DIRECTIVE_SIGNAL, directive)).catch(() => {});
  }

  private throwIfStopped(): void {
    if (this.stop) throw new Stopped(this.stop);
  }

  private nextReportId(): string {
    return `${workflowInfo().workflowId}#${++this.reports}`;
  }

  private async report(report: Report): Promise<void> {
    try {
      await getExternalWorkflowHandle(this.ref.request.run).signal(REPORT_SIGNAL, report);
    } catch {
      this.stop ??= 'orphaned';
    }
  }
}
