import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { pino } from 'pino';
import { createActivities, type Steps } from '../activities/run-step.js';
import { STEPS } from '../activities/steps.js';
import { Fault, messageOf } from '../model/fault.js';
import type { Identities } from '../remote/ssh/identities.js';
import { SshPool } from '../remote/ssh/pool.js';
import { dataConverter } from './codec.js';
import { type Endpoint, TASK_QUEUE } from './endpoint.js';

export const WORKFLOW_BUNDLE = { codePath: fileURLToPath(new URL('../workflows.bundle.js', import.meta.url)) };

export function createWorker(
  connection: NativeConnection,
  { namespace, key }: Endpoint,
  steps: Steps,
  pool: SshPool,
): Promise<Worker> {
  return Worker.create({
    connection,
    namespace,
    taskQueue: TASK_QUEUE,
    workflowBundle: WORKFLOW_BUNDLE,
    activities: createActivities(steps, pool),
    dataConverter: dataConverter(key),
    // How long a run stalls when the worker that had it in memory has died.
    stickyQueueScheduleToStartTimeout: '3 seconds',
    maxHeartbeatThrottleInterval: '5 seconds',
    // Commands on hosts are detached, so a step loses nothing by being dropped here and picked up again.
    shutdownGraceTime: '2 seconds',
    shutdownForceTime: '10 seconds',
  });
}

/** Serves the task queue until SIGINT or SIGTERM, and logs JSON lines to stderr. */
export async function runWorker(
  endpoint: Endpoint,
  identities: Identities,
  onReady: () => Promise<void> | void,
): Promise<void> {
  const log = pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  Runtime.install({
    logger: new DefaultLogger('INFO', ({ level, message, meta }) => {
      const { error, taskToken: _taskToken, ...fields } = meta ?? {};
      log[level.toLowerCase() as Lowercase<typeof level>]({ ...fields, error: error && messageOf(error) }, message);
    }),
    telemetryOptions: { logging: { forward: {}, filter: { core: 'WARN', other: 'ERROR' } } },
  });
  const connection = await NativeConnection.connect({ address: endpoint.address }).catch(() => {
    throw new Fault('engine', `Temporal does not answer at ${endpoint.address}.`, 'Check TEMPORAL_ADDRESS.');
  });
  const pool = new SshPool(identities);
  const worker = await createWorker(connection, endpoint, STEPS, pool);
  await Promise.all([worker.run(), onReady()]).finally(() => pool.close());
  await connection.close();
}
