import { createHash } from 'node:crypto';
import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import type { Draft } from '../../model/audit/events.js';
import { Fault, type FaultInfo, faultInfo, observe } from '../../model/fault.js';
import type { StepRecord } from '../../model/run/progress.js';
import type { StepCall, StepReturn } from '../../model/run/step-call.js';
import type { StepName } from '../../model/run/steps.js';
import { fromWire, toWire } from '../../model/run/wire-keys.js';
import { scrub } from '../../model/text.js';
import type { SshPool } from '../../remote/ssh/pool.js';
import { openStore } from '../../store/open.js';
import { ClusterRecords } from '../../store/run-records.js';
import { claimExecution, forged } from './claim.js';
import { Cluster } from './cluster.js';
import type { Steps } from './step.js';
import { Step } from './step.js';
import { StepAudit } from './step-audit.js';
import { factsOf } from './step-facts.js';
import { StepLog } from './step-log.js';
import { stepsRunning } from './telemetry.js';

const PULSE_MS = 500;

/** One Temporal activity for each step, under the step's name. */
export function createActivities(steps: Steps, pool: SshPool): object {
  const activities = (Object.keys(steps) as StepName[]).map((name) => [
    name,
    (call: StepCall | undefined) =>
      runStep(name, steps[name], call && { ...call, input: fromWire(call.input) }, pool).catch(toFailure),
  ]);
  return Object.fromEntries(activities);
}

async function runStep(
  name: StepName,
  perform: Steps[StepName],
  call: StepCall | undefined,
  pool: SshPool,
): Promise<StepReturn> {
  if (call?.step !== name) throw forged();
  const context = Context.current();
  // From the first moment: a slow store is not a dead worker.
  const pulse = setInterval(() => context.heartbeat(), PULSE_MS);
  try {
    return await runRecorded(perform, call, pool, context);
  } finally {
    clearInterval(pulse);
  }
}

async function runRecorded(
  perform: Steps[StepName],
  call: StepCall,
  pool: SshPool,
  context: Context,
): Promise<StepReturn> {
  const { request, cluster: clusterName, controlPlanes } = call.ref;
  const store = openStore(request.store);
  const records = new ClusterRecords(store, request.token, clusterName);
  const spec = await records.load('spec');
  for (const execution of [...call.ancestors, context.info.workflowExecution]) {
    await claimExecution(store, request.token, execution);
  }

  const record = await openRecord(records, call, context);
  const audit = new StepAudit(call, record.id, context.info.attempt);
  const log = new StepLog(records, record, await records.progressOf(record.node), (error) =>
    context.log.warn('Cannot record progress', { error: faultInfo(error).message }),
  );
  const cluster = new Cluster(spec, controlPlanes, pool, request.token, audit);
  const step = new Step(call, cluster, store, log, audit, context.cancellationSignal);
  const flushing = setInterval(() => void log.flush(), PULSE_MS);
  try {
    // An operator's retry is a new step, so one that has ended can only be a copy, or one of whose end Temporal never heard.
    if (record.state !== 'done' && record.state !== 'failed') await tryStep(step, perform, context);
    const { state, fault, result, notes } = record;
    const facts = state === 'done' && !call.unrecorded ? await factsOf(step, `${record.id} fact`) : [];
    await audit.ended(fault ? 'failed' : 'done', record, { message: fault?.message, version: log.version, facts });
    if (fault) throw Fault.from(fault);
    await observe(() => records.digestProgress(record.node));
    return { done: true, value: result, notes, unwritten: audit.unwritten() };
  } catch (error) {
    return toFailure(error, audit.unwritten());
  } finally {
    clearInterval(flushing);
    await cluster.disconnect();
  }
}

/** Returns once the step has ended for good, as its record then says. */
async function tryStep(step: Step, perform: Steps[StepName], context: Context): Promise<void> {
  const { log, audit, call } = step;
  log.begin();
  stepsRunning.inc();
  try {
    await audit.started();
    await log.end({ state: 'done', result: toWire(await perform(step, call.input as never)) });
  } catch (error) {
    if (context.cancellationDetails?.cancelRequested) {
      log.line('Cut short by an operator.');
      await log.end({ state: 'done' });
      await audit.ended('cut-short', log.record, {});
      throw new CancelledFailure('cut short');
    }
    // The worker is stopping, or Temporal has given the step to another attempt, whose record this is now.
    if (context.cancellationSignal.aborted) throw interrupted();
    if (!(error instanceof Fault))
      context.log.error('A step threw an unexpected error', { stack: (error as Error).stack });
    const fault = faultInfo(error);
    log.line(fault.message);
    if (!fault.passing) return await log.end({ state: 'failed', fault });
    await log.end({ state: 'retrying', waitingFor: `another try. ${scrub(fault.message)}` });
    await audit.ended('retrying', log.record, fault);
    throw error;
  } finally {
    stepsRunning.dec();
  }
}

/** The record of this step, which an earlier attempt of Temporal's may have begun. */
async function openRecord(records: ClusterRecords, call: StepCall, { info }: Context): Promise<StepRecord> {
  const digest = createHash('sha256').update(`${info.workflowExecution?.workflowId} ${info.activityId}`).digest('hex');
  const id = `${call.scheduledAt.replace(/[-:.]/g, '')}-${digest.slice(0, 12)}.json`;
  const { step, input, ref, scheduledAt } = call;
  const where = { cluster: ref.cluster, node: input.node?.name, hop: input.hopVersion, subject: input.subject };
  return (
    (await records.step(id)) ?? { format: 1, id, step, ...where, state: 'running', startedAt: scheduledAt, log: [] }
  );
}

function interrupted(): Fault {
  return new Fault('engine', 'The worker stopped in the middle of the step.', 'Try it again.', { passing: true });
}

export function toFailure(error: unknown, unwritten?: Draft[]): never {
  if (error instanceof CancelledFailure || error instanceof ApplicationFailure) throw error;
  const info = faultInfo(error);
  const detail: FaultInfo = { ...info, message: scrub(info.message).slice(0, 4000) };
  throw ApplicationFailure.create({
    type: 'Fault',
    message: detail.message,
    nonRetryable: !info.passing,
    details: unwritten ? [detail, unwritten] : [detail],
  });
}
