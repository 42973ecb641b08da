// A second user of the machine, who reaches the engine's port and has no key. Arguments: the address, and a deed below.
import { randomUUID } from 'node:crypto';
import { Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';

const [address, deed, ...args] = process.argv.slice(2);
const connection = await Connection.connect({ address });
if (process.getuid() === 0) {
  process.setgroups([]);
  process.setgid(65_534);
  process.setuid('nobody');
}
const service = connection.workflowService;
const namespace = 'default';

async function events(workflowId, runId) {
  return (await service.getWorkflowExecutionHistory({ namespace, execution: { workflowId, runId } })).history.events;
}

/** No payload, a plain one, and each that `pick` finds in a workflow's history. */
async function payloadsFor(workflowId, plain, pick) {
  const copies = (await events(workflowId)).flatMap((event) => pick(event) ?? []);
  if (copies.length === 0) throw new Error(`nothing to copy in ${workflowId}`);
  return [undefined, { payloads: [defaultPayloadConverter.toPayload(JSON.parse(plain))] }, ...copies];
}

function start(workflowId, { workflowType, taskQueue }, input) {
  const request = { namespace, workflowId, workflowType, taskQueue, input, requestId: randomUUID() };
  return service.startWorkflowExecution(request);
}

function controlIn(event) {
  return event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest.input.args;
}

async function update(workflowId, payloads) {
  const { outcome } = await service.updateWorkflowExecution({
    namespace,
    workflowExecution: { workflowId },
    waitPolicy: { lifecycleStage: 3 },
    request: { meta: { updateId: randomUUID() }, input: { name: 'control', args: payloads } },
  });
  return !outcome.failure;
}

function textsIn(value) {
  if (value instanceof Uint8Array) return [Buffer.from(value).toString('latin1')];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [String(value)];
}

const DEEDS = {
  async read(...ids) {
    const query = { namespace, execution: { workflowId: ids[0] }, query: { queryType: 'summary' } };
    return textsIn([await Promise.all(ids.map((id) => events(id))), await service.queryWorkflow(query)]).join('\n');
  },
  /** Starts the workflow's type under new IDs, and returns them. */
  async startAnew(workflowId, plain) {
    const [{ workflowExecutionStartedEventAttributes: first }] = await events(workflowId);
    const inputs = await payloadsFor(
      workflowId,
      plain,
      (event) => event.workflowExecutionStartedEventAttributes?.input,
    );
    const ids = inputs.map(() => randomUUID());
    for (const [index, input] of inputs.entries()) await start(ids[index], first, input);
    return ids;
  },
  async signal(workflowId, plain) {
    const pick = (event) => event.workflowExecutionSignaledEventAttributes?.input;
    for (const input of await payloadsFor(workflowId, plain, pick)) {
      const request = { namespace, workflowExecution: { workflowId }, signalName: 'directive', input };
      await service.signalWorkflowExecution({ ...request, requestId: randomUUID() });
    }
    return null;
  },
  /** Returns whether each was accepted. */
  async update(workflowId, plain) {
    const accepted = [];
    for (const copy of await payloadsFor(workflowId, plain, controlIn)) accepted.push(await update(workflowId, copy));
    return accepted;
  },
  async startAgain(workflowId) {
    const [{ workflowExecutionStartedEventAttributes: first }] = await events(workflowId);
    return (await start(workflowId, first, first.input)).runId;
  },
  /** Back to the workflow's first task, and without the signals and updates since. */
  async reset(workflowId) {
    const { eventId } = (await events(workflowId)).find((event) => event.workflowTaskCompletedEventAttributes);
    const { runId } = await service.resetWorkflowExecution({
      namespace,
      workflowExecution: { workflowId },
      workflowTaskFinishEventId: eventId,
      requestId: randomUUID(),
      resetReapplyExcludeTypes: [1, 2],
    });
    return runId;
  },
  /** Sends the execution that has the ID now a copy of an earlier execution's nth control. */
  async copyControl(workflowId, runId, nth) {
    const controls = (await events(workflowId, runId)).flatMap((event) => controlIn(event) ?? []);
    return update(workflowId, controls[nth]);
  },
};

console.log(JSON.stringify(await DEEDS[deed](...args)));
await connection.close();
