import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { replaceSpecs } from '../../dist/client/runs.js';
import { readStatus } from '../../dist/client/status.js';
import { failAt, holdAt } from '../fakes/faults.js';
import { eventually } from '../fakes/loopback.js';
import { Rig } from './rig.js';

const rig = new Rig();
beforeAll(() => rig.start(), 600_000);
afterAll(() => rig.stop(), 60_000);

/** Hooks on the worker that write their name and node in one file. */
function notebook() {
  const file = rig.script('');
  return {
    hook: (name, { body = 'true', ...more } = {}) => ({
      name,
      runOn: 'worker',
      run: rig.script(`echo ${name} $KUBEFERRY_NODE >>${file}; ${body}`),
      ...more,
    }),
    read: () => readFileSync(file, 'utf8').split('\n').filter(Boolean),
  };
}

describe.concurrent('hooks and gates', { timeout: 900_000 }, () => {
  it('have their places in a run', async ({ expect }) => {
    const world = rig.world(['cp1', 'w1']);
    const { hook } = notebook();
    const points = ['beforeCluster', 'beforeDrain', 'afterDrain', 'beforeUncordon', 'afterNode', 'afterCluster'];
    const hooks = Object.fromEntries(points.map((point) => [point, [hook(point)]]));
    await rig.rest(await rig.upgrade(world, { hooks, gates: [{ name: 'g', run: rig.script('true') }] }));
    expect(
      world.trace
        .filter((label) => /^(hook|gate|begin|drain|kubelet |uncordon)/.test(label) && !label.endsWith('cp1'))
        .join(', '),
    ).toBe(
      'gate g, hook beforeCluster, begin-hop, gate g w1, hook beforeDrain w1, drain w1, hook afterDrain w1, kubelet w1, hook beforeUncordon w1, uncordon w1, hook afterNode w1, gate g w1, hook afterCluster',
    );
  });

  it('run a failed hook again only when told, as it was or as it is now, or skip it once', async ({ expect }) => {
    const world = rig.world(['cp1', 'w1']);
    const { hook, read } = notebook();
    const id = await rig.upgrade(world, {
      hooks: { beforeDrain: [hook('old', { body: 'echo no luck >&2; exit 75' })] },
    });
    expect((await rig.rest(id)).failures).toMatchObject([
      { subject: 'old', message: expect.stringContaining('exited with 75'), evidence: [{ text: 'no luck' }] },
    ]);
    await rig.control(id, 'retry');
    await rig.rest(id);
    await expect(rig.control(id, 'skip', { hook: 'other' })).rejects.toThrow('has not failed');
    await rig.control(id, 'skip', { hook: 'old' });
    const { request } = await rig.rest(id);
    await replaceSpecs(
      request,
      rig.order('upgrade', world, { hooks: { beforeDrain: [hook('new')], afterCluster: [hook('added')] } }).clusters,
    );
    await rig.control(id, 'retry', { reload: true });
    expect([(await rig.rest(id)).state, ...read()]).toEqual([
      'succeeded',
      'old cp1',
      'old cp1',
      'old w1',
      'new w1',
      'added',
    ]);
  });

  it('end a hook and its children at its timeout', async ({ expect }) => {
    const pidFile = rig.script('');
    const slow = notebook().hook('slow', { body: `sleep 600 & echo $! >${pidFile}; wait`, timeout: '3s' });
    const { failures } = await rig.rest(await rig.upgrade(rig.world(['cp1']), { hooks: { beforeCluster: [slow] } }));
    expect(failures[0].message).toContain('did not end within 3s');
    const status = `/proc/${readFileSync(pidFile, 'utf8').trim()}/status`;
    expect(existsSync(status) ? readFileSync(status, 'utf8') : 'zombie').toContain('zombie');
  });

  it("give a hook the variables that it names, keep the worker's others from it, and log neither", async ({
    expect,
  }) => {
    Object.assign(process.env, { HOOK_TOKEN: 'named-secret', OTHER_TOKEN: 'unnamed-secret' });
    const loud = notebook().hook('loud', { body: 'echo "$HOOK_TOKEN/$OTHER_TOKEN"; false', env: ['HOOK_TOKEN'] });
    const { failures } = await rig.rest(await rig.upgrade(rig.world(['cp1']), { hooks: { beforeCluster: [loud] } }));
    expect(failures[0].evidence[0].text).toBe('[HOOK_TOKEN]/');
  });

  it.for([
    ['an abort', 'drain w1', ['node cp1', 'node w1', 'cluster']],
    ['an abort', 'snapshot', []],
    ['a rollback', 'kubelet w1', ['node cp1', 'node w1', 'node w1', 'node cp1', 'cluster']],
  ])('run the `always` ones after %s at %s', async ([end, label, expected], { expect }) => {
    const world = rig.world(['cp1', 'w1']);
    const { hook, read } = notebook();
    const settings = {
      target: '1.31.5',
      hooks: {
        afterNode: [hook('node', { always: true })],
        afterCluster: [hook('never'), hook('cluster', { always: true })],
      },
    };
    failAt(world, label);
    const id = await rig.upgrade(world, settings);
    await rig.rest(id);
    await rig.rest(
      end === 'an abort' ? await rig.control(id, 'abort').then(() => id) : await rig.rollBack(id, world, {}, settings),
    );
    expect(read()).toEqual(expected);
  });

  it('show a gate that is waited for, and go on when it holds', async ({ expect }) => {
    const world = rig.world(['cp1']);
    const file = rig.script('recovering');
    const id = await rig.upgrade(world, {
      gates: [{ name: 'ceph', run: rig.script(`cat ${file}; [ ! -s ${file} ]`) }],
    });
    const waitingFor = await eventually('the gate', async () => (await readStatus(await rig.runs.get(id))).waitingFor);
    expect(waitingFor).toEqual({
      kind: 'gate',
      message: expect.stringContaining('recovering'),
      until: expect.any(String),
    });
    expect(world.trace).not.toContain('begin-hop');
    writeFileSync(file, '');
    expect((await rig.rest(id)).state).toBe('succeeded');
  });

  it('start no node whose gate turns good during a pause', async ({ expect }) => {
    const world = rig.world(['cp1', 'w1']);
    const hold = holdAt(world, 'gate g w1');
    const id = await rig.upgrade(world, { gates: [{ name: 'g', run: rig.script('true') }] });
    await hold.reached;
    await rig.control(id, 'pause');
    await eventually('the pause to arrive', async () => {
      const { events } = await rig.client.workflow.getHandle(`${id}/${world.name}`).fetchHistory();
      return events.some((event) => event.workflowExecutionSignaledEventAttributes);
    });
    hold.release();
    expect([(await rig.rest(id)).state, world.trace.at(-1)]).toEqual(['paused', 'gate g w1']);
  });

  it("run the cluster's `always` ones when the rollback that took a run over is refused", async ({ expect }) => {
    const world = rig.world(['cp1']);
    const { hook, read } = notebook();
    const settings = { hooks: { afterCluster: [hook('cluster', { always: true })] } };
    failAt(world, 'verify');
    const id = await rig.upgrade(world, settings);
    await rig.rest(id);
    expect([(await rig.rest(await rig.rollBack(id, world, {}, settings))).state, ...read()]).toEqual([
      'failed',
      'cluster',
    ]);
  });

  it.for([
    ['abort', {}, 'aborted'],
    ['skip', { gate: 'never' }, 'succeeded'],
  ])('cut a wait for a gate short on %s', async ([action, fields, state], { expect }) => {
    const world = rig.world(['cp1', 'w1']);
    const id = await rig.upgrade(world, {
      gates: [{ name: 'never', timeout: '1d', run: rig.script('[ -z "$KUBEFERRY_NODE" ] || sleep 900') }],
    });
    await eventually('the gate', () => world.trace.includes('gate never cp1'));
    await rig.control(id, action, fields);
    expect([(await rig.rest(id)).state, ...world.strays]).toEqual([state]);
  });
});

it('lets a hook on a worker that is stopping finish, and does not run it again', { timeout: 900_000 }, async ({
  expect,
}) => {
  const { hook, read } = notebook();
  const id = await rig.upgrade(rig.world(['cp1']), { hooks: { beforeCluster: [hook('slow', { body: 'sleep 6' })] } });
  await eventually('the hook', () => read().length > 0);
  await rig.stopWorker();
  await rig.startWorker();
  expect([(await rig.rest(id)).state, ...read()]).toEqual(['succeeded', 'slow']);
});
