import { createHash } from 'node:crypto';
import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { Fault, type FaultInfo, faultInfo } from '../model/fault.js';
import type { StepRecord } from '../model/progress.js';
import type { RunSummary, StepName } from '../model/run.js';
import { scrub } from '../model/text.js';
import type { SshPool } from '../remote/ssh/pool.js';
import { ClusterRecords, runKey } from '../remote/store/run-records.js';
import { getJson, openStore, type Store, toJson } from '../remote/store/store.js';
import { Cluster } from './cluster.js';
import { Step } from './step.js';
import { StepLog } from './step-log.js';
import type { Execution, RecordActivities, StepCall, StepReturn } from './types.js';

const PULSE_MS = 500;

export type Steps = Record<StepName, (step: Step, input: never) => Promise<unknown>>;

/** One Temporal activity for each step, under the step's name. */
export function createActivities(steps: Steps, pool: SshPool): object {
  const activities = (Object.keys(steps) as StepName[]).map((name) => [
    name,
    (call: StepCall | undefined) => runStep(name, steps[name], call, pool).catch(toFailure),
  ]);
  return Object.fromEntries(activities);
}

/** What the fleet workflow itself needs done, on any worker. */
export const RECORD_ACTIVITIES: RecordActivities = {
  async recordRun(summary: RunSummary | undefined) {
    if (summary?.request === undefined) throw forged();
    const { store, token } = summary.request;
    await openStore(store).put([...runKey(token), 'run.json'], toJson(summary));
  },
};

async function runStep(
  name: StepName,
  perform: Steps[StepName],
  call: StepCall | undefined,
  pool: SshPool,
): Promise<StepReturn> {
  if (call?.step !== name) throw forged();
  const context = Context.current();
  const { request, cluster: clusterName, controlPlanes } = call.ref;
  const store = openStore(request.store);
  const records = new ClusterRecords(store, request.token, clusterName);
  const spec = await records.load('spec');
  for (const execution of [...call.ancestors, context.info.workflowExecution]) {
    await claimExecution(store, request.token, execution);
  }

  const record = await openRecord(records, call, context);
  if (record.state === 'done') return { done: true, value: record.result };
  // An operator's retry is a new step, so this can only be a copy, or a failure of which Temporal never heard.
  if (record.state === 'failed' && record.fault) throw Fault.from(record.fault);
  const log = new StepLog(
    records,
    { ...record, state: 'running', endedAt: undefined, waitingFor: undefined },
    await records.progressOf(record.node),
    (error) => context.log.warn('Cannot record progress', { error: faultInfo(error).message }),
  );
  const cluster = new Cluster(spec, controlPlanes, pool, request.token);
  const pulse = setInterval(() => {
    context.heartbeat();
    void log.flush();
  }, PULSE_MS);
  try {
    const value = await perform(new Step(call, cluster, store, log, context.cancellationSignal), call.input as never);
    await log.end({ state: 'done', result: value });
    return { done: true, value };
  } catch (error) {
    if (context.cancellationDetails?.cancelRequested) {
      log.line('Cut short by an operator.');
      await log.end({ state: 'done' });
      throw new CancelledFailure('cut short');
    }
    // The worker is stopping, or Temporal has given the step to another attempt, whose record this is now.
    if (context.cancellationSignal.aborted) throw interrupted();
    if (!(error instanceof Fault))
      context.log.error('A step threw an unexpected error', { stack: (error as Error).stack });
    const { message, passing } = faultInfo(error);
    log.line(message);
    await log.end(
      passing
        ? { state: 'retrying', waitingFor: `another try. ${scrub(message)}` }
        : { state: 'failed', fault: faultInfo(error) },
    );
    throw error;
  } finally {
    clearInterval(pulse);
    await cluster.disconnect();
  }
}

/** The record of this step, which an earlier attempt of Temporal's may have begun. */
async function openRecord(records: ClusterRecords, call: StepCall, { info }: Context): Promise<StepRecord> {
  const digest = createHash('sha256').update(`${info.workflowExecution?.workflowId} ${info.activityId}`).digest('hex');
  const id = `${call.scheduledAt.replace(/[-:.]/g, '')}-${digest.slice(0, 12)}.json`;
  const { step, input, ref, scheduledAt } = call;
  const where = { cluster: ref.cluster, node: input.node?.name, hop: input.hop, subject: input.subject };
  return (
    (await records.step(id)) ?? { format: 1, id, step, ...where, state: 'running', startedAt: scheduledAt, log: [] }
  );
}

/**
 * A payload opens only for the workflow ID that it was sealed for, but anyone who reaches Temporal could start that ID
 * again with a copy, or reset it. So the first execution claims the ID in the store, which they cannot reach. The
 * workflows above are claimed too, or a copy of one could start a child that the run never came to.
 */
async function claimExecution(store: Store, token: string, execution: Execution | undefined): Promise<void> {
  const { workflowId = '', runId } = execution ?? {};
  const key = [
    ...runKey(token),
    'executions',
    `${createHash('sha256').update(workflowId).digest('hex').slice(0, 32)}.json`,
  ];
  const claimed = (): Promise<{ runId: string } | undefined> => getJson(store, key);
  if ((await claimed()) === undefined) await store.create(key, toJson({ workflowId, runId }));
  if ((await claimed())?.runId !== runId) throw forged();
}

function forged(): Fault {
  return new Fault(
    'refused',
    'This request did not come from kubeferry, or is a copy of an old one.',
    'Start a new run.',
  );
}

function interrupted(): Fault {
  return new Fault('engine', 'The worker stopped in the middle of the step.', 'Try it again.', { passing: true });
}

function toFailure(error: unknown): never {
  if (error instanceof CancelledFailure) throw error;
  const info = faultInfo(error);
  const detail: FaultInfo = { ...info, message: scrub(info.message).slice(0, 4000) };
  throw ApplicationFailure.create({
    type: 'Fault',
    message: detail.message,
    nonRetryable: !info.passing,
    details: [detail],
  });
}
