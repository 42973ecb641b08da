// Records each scenario that has no histories yet: `npm run build && npx tsx test/workflows/record-histories.ts`.
// A history stands for a run in flight, so once released it stays. For a new step, add a scenario under a new name.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { SealingCodec } from '../../dist/worker/codec.js';
import { failAt, holdAt } from '../fakes/faults.js';
import { eventually } from '../fakes/loopback.js';
import { Rig } from './rig.js';

const HISTORIES = fileURLToPath(new URL('./histories', import.meta.url));
const rig = new Rig();

/** Each returns the run to record. */
const SCENARIOS = {
  upgrade: (world) => rig.upgrade(world),
  async 'retry-and-skip'(world) {
    failAt(world, 'control-plane cp1');
    failAt(world, 'drain w1');
    const id = await rig.upgrade(world);
    await rig.rest(id);
    await rig.control(id, 'retry');
    await rig.rest(id);
    await rig.control(id, 'skip', { node: 'w1' });
    return id;
  },
  async 'pause-and-abort'(world) {
    const hold = holdAt(world, 'drain cp1');
    const id = await rig.upgrade(world);
    await hold.reached;
    await rig.control(id, 'pause');
    hold.release();
    await rig.rest(id);
    await rig.control(id, 'abort');
    return id;
  },
  async 'rollback-node-on-failure'(world) {
    failAt(world, 'kubelet w1');
    return (await rig.retryToEnd(await rig.upgrade(world, { onFailure: 'rollback-node' }))).request.run;
  },
  rollback: async (world) => rig.rollBack(await finished(world, '1.31.5'), world),
  'rollback-with-restore': async (world) => rig.rollBack(await finished(world, '1.32.3'), world, { restore: true }),
  async 'waves-and-gates'(world) {
    // Relative paths, so that no history tells of this machine.
    writeFileSync('true.sh', 'true');
    const [hook, gate] = [
      { name: 'h', run: 'true.sh', runOn: 'worker' },
      { name: 'g', run: 'true.sh' },
    ];
    const settings = {
      hooks: { afterDrain: [hook] },
      gates: [gate],
      workers: { maxUnavailable: 2 },
      freezes: [{ from: '2020-01-01', to: '2020-01-02' }],
    };
    world.add('w2', '1.31.4');
    const id = await rig.upgrade(world, { ...settings, waves: [{ name: 'all', approval: 'required', soak: '1s' }] });
    await rig.rest(id);
    await rig.control(id, 'approve', { wave: 'all' });
    return id;
  },
  join: (world) =>
    rig.runs.start(rig.order('join', world), { join: { address: '127.0.0.1', name: 'w2', ignorePreflightErrors: [] } }),
  async shifts(world) {
    for (let index = 0; index < 29; index++) world.add(`n${index}`, '1.31.4');
    failAt(world, 'save-files n3');
    return (await rig.retryToEnd(await rig.runs.start(rig.order('backup', world)))).request.run;
  },
  backup: (world) => rig.runs.start(rig.order('backup', world)),
};

async function finished(world, target) {
  return (await rig.rest(await rig.upgrade(world, { target }))).request.run;
}

function refuseLocalDetails(text) {
  const found = [`@${hostname()}`, `${homedir()}/`, `${tmpdir()}/`, join(HISTORIES, '../../..')].find((each) =>
    text.includes(each),
  );
  if (found) throw new Error(`a history would hold "${found}": ${text.slice(0, 300)}`);
}

async function withChildren(workflowId) {
  const history = await rig.client.workflow.getHandle(workflowId).fetchHistory();
  const json = JSON.parse(historyToJSON(history).replaceAll(`${process.pid}@${hostname()}`, 'recorder'));
  const all = [{ workflowId, history: json }];
  for (const { childWorkflowExecutionStartedEventAttributes: child } of history.events) {
    if (child) all.push(...(await withChildren(child.workflowExecution.workflowId)));
  }
  return all;
}

// What is sealed must not tell of this machine either: no stack traces, and a store whose path is the same everywhere.
Error.stackTraceLimit = 0;
const sealed = [];
const { encode } = SealingCodec.prototype;
SealingCodec.prototype.encode = function (payloads, context) {
  sealed.push(...payloads.map(({ data }) => Buffer.from(data ?? []).toString()));
  return encode.call(this, payloads, context);
};
const scratch = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
process.chdir(scratch);
mkdirSync(HISTORIES, { recursive: true });

await rig.start('file:///proc/self/cwd/store');
try {
  for (const [name, play] of Object.entries(SCENARIOS)) {
    if (readdirSync(HISTORIES).includes(`${name}.json`)) continue;
    const id = await play(rig.world(['cp1', 'w1']));
    await eventually(`${name} to end`, async () => (await rig.runs.get(id)).endedAt);
    await rig.client.workflow.getHandle(id).result();
    const text = JSON.stringify(await withChildren(id));
    for (const each of [text, ...sealed]) refuseLocalDetails(each);
    writeFileSync(join(HISTORIES, `${name}.json`), `${text}\n`);
    console.log(`Recorded ${name}.`);
  }
} finally {
  await rig.stop();
  rmSync(scratch, { recursive: true, force: true });
}
