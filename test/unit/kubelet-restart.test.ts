import { expect, it } from 'vitest';
import { waitForKubelet } from '../../activities/cluster/health.js';
import { Records } from '../../remote/host/script.js';

const CP1 = { name: 'cp1', role: 'control-plane' };
const WORKER = { name: 'w1', role: 'worker' };

/** Its waits look five times, and keep what was unmet. */
function stepOn(cluster) {
  const unmet = [];
  const waitFor = async (_wait, look) => {
    for (let reason = await look(); reason && unmet.length < 5; reason = await look()) unmet.push(reason);
  };
  return { cluster, waitFor, unmet, log: { sawVersion() {} } };
}

it.each([
  [WORKER, []],
  [CP1, ['It has not renewed its lease yet.', 'It has not renewed its lease yet.']],
])('gives the new kubelet of $name time to restart static pods, if it has any', async (node, reasons) => {
  const [versions, heartbeats] = [['1.31.4'], [1, 1]];
  const step = stepOn({
    host: () => ({ run: async () => new Records('service\t=SubState=running\n') }),
    api: {
      findNode: async () => ({ ready: true, kubeletVersion: versions.shift() ?? '1.32.3' }),
      lastHeartbeat: async () => heartbeats.shift() ?? 2,
    },
  });
  await waitForKubelet(step, node, '1.32.3');
  expect(step.unmet).toEqual(['The Node still reports 1.31.4.', ...reasons]);
});

it.each([
  [true, 0],
  [false, 5],
])(
  'with versionIsEnough %s, waits %i times for the lease of a kubelet that has reported already',
  async (versionIsEnough, waits) => {
    const step = stepOn({
      host: () => ({ run: async () => new Records('service\t=SubState=running\n') }),
      api: { findNode: async () => ({ ready: true, kubeletVersion: '1.32.3' }), lastHeartbeat: async () => 1 },
    });
    await waitForKubelet(step, WORKER, '1.32.3', { versionIsEnough });
    expect(step.unmet).toHaveLength(waits);
  },
);
