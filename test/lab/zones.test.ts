import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { expect, it } from 'vitest';
import { until } from '../support/operator.js';
import { expectWhollyAt, kubectlJson, scenario } from '../support/scenario.js';

const ZONE = 'topology.kubernetes.io/zone';
const ZONES = { w1: 'a', w2: 'b', w3: 'a', w4: 'b', w5: 'a', w6: 'b' };

/** Every change of these objects from now on, as the words of `template`. */
async function watch(cluster, kind, template) {
  const [program, ...args] = await cluster.kubectlCommand([
    'get',
    kind,
    '--watch',
    '-o',
    `jsonpath=${template}{"\\n"}`,
  ]);
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  const changes = [];
  createInterface({ input: child.stdout }).on('line', (line) => changes.push(line.split(' ')));
  await until(`the watch of ${kind}`, () => changes.length > 0);
  return () => {
    // One that had ended early would have seen nothing go wrong.
    expect(child.exitCode).toBeNull();
    child.kill();
    return changes;
  };
}

scenario('zones', { version: '1.32.2', workers: 6 }, (scene) => {
  it('upgrades the control plane alone', async () => {
    const { cluster, operator } = scene;
    const { clusters } = await operator.json(0, 'upgrade', '--to', '1.32.3', '--only', 'control-plane', '--yes');
    expect(clusters[0].nodes.map(({ state }) => state)).toEqual(['succeeded', ...Array(6).fill('skipped')]);
    const nodes = (await kubectlJson(cluster, 'get', 'nodes')).items;
    expect(nodes.map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(['v1.32.3', ...Array(6).fill('v1.32.2')]);
  });

  it('takes two worker nodes at a time, zone by zone, within the budget and with no failed request', async () => {
    const { cluster, operator } = scene;
    for (const [node, zone] of Object.entries(ZONES))
      await cluster.kubectl(['label', '--overwrite', 'node', node, `${ZONE}=${zone}`]);
    await cluster.kubectl([
      'patch',
      'deployment',
      'web',
      '-p',
      '{"spec":{"replicas":6,"template":{"spec":{"tolerations":[]}}}}',
    ]);
    await cluster.kubectl(['patch', 'pdb', 'web', '-p', '{"spec":{"minAvailable":4}}']);
    await until('six settled pods', async () =>
      (await cluster.kubectl(['get', 'pods', '--no-headers'])).match(/^(\S+ +1\/1 +Running.*\n){6}$/),
    );
    await cluster.kubectl(['rollout', 'status', 'deployment/web']);
    operator.writeFleet(cluster, { workers: { maxUnavailable: 2, topologyKey: ZONE } });

    const nodeChanges = await watch(
      cluster,
      'nodes',
      '{.metadata.name} {.spec.unschedulable} {.status.conditions[?(@.type=="Ready")].status}',
    );
    const budgetChanges = await watch(cluster, 'pdb', '{.status.currentHealthy}');
    const web = await cluster.watchWeb();
    await operator.expectExit(0, 'upgrade', '--to', '1.32.3', '--yes');
    const { requests, failed } = await web.stop();

    const down = new Set();
    const moments = nodeChanges().map(([name, cordoned, ready]) => {
      if (cordoned === 'true' || ready !== 'True') down.add(name);
      else down.delete(name);
      return [...down];
    });
    expect(Math.max(...moments.map((nodes) => nodes.length))).toBe(2);
    expect(moments.filter((nodes) => new Set(nodes.map((name) => ZONES[name])).size > 1)).toEqual([]);
    expect(Math.min(...budgetChanges().map(Number))).toBeGreaterThanOrEqual(4);
    await expectWhollyAt(cluster, '1.32.3');

    // The first nodes' pods have no finished node to go to, and move twice. No other does.
    const evictions = (await operator.expectExit(0, 'logs')).match(/Evicted default\/web-/g).length;
    console.log(`${evictions} evictions of 6 pods; ${failed.length} of ${requests} requests failed`);
    expect(evictions).toBeLessThanOrEqual(9);
    expect(failed).toEqual([]);
  });
});
