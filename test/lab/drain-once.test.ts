import { expect, it } from 'vitest';
import { expectWhollyAt, kubeadmRuns, kubectlJson, scenario } from '../support/scenario.js';

scenario('drain-once', { workers: 2 }, (scene) => {
  const kubelets = async () =>
    (await kubectlJson(scene.cluster, 'get', 'nodes')).items.map(({ status }) => status.nodeInfo.kubeletVersion);

  it('drains a worker node once over two hops, and never logs in to one that is excluded', async () => {
    const { cluster, operator } = scene;
    await cluster.cutSsh('w2');
    operator.writeFleet(cluster, { workers: { drainOnce: true }, nodes: { w2: { exclude: 'broken disk' } } });
    expect(await operator.expectExit(3, 'plan', '--to', '1.33.4', '--node', 'w1')).toContain('--only control-plane');
    await operator.expectExit(5, 'upgrade', '--to', '1.33.4', '--yes');
    expect(await kubelets()).toEqual(['v1.33.4', 'v1.33.4', 'v1.31.4']);
    expect((await operator.expectExit(0, 'logs', '--node', 'w1')).match(/drain: started.*/g)).toEqual([
      'drain: started (hop 1.33.4)',
    ]);
    expect(await kubeadmRuns(cluster, 'w1')).toBe(2);
  });

  it('upgrades that node later, once a hook that failed is mended', async () => {
    const { cluster, operator } = scene;
    await cluster.restoreSsh('w2');
    const hook = (body) => ({
      name: 'prepare',
      run: operator.writeScript('prepare.sh', `echo ran >>/root/tries; ${body}`),
    });
    operator.writeFleet(cluster, { hooks: { beforeDrain: [hook('echo "no quorum"; exit 75')] } });
    const { failures } = await operator.json(4, 'upgrade', '--to', '1.33.4', '--node', 'w2', '--yes');
    expect(failures).toMatchObject([
      {
        step: 'hook',
        node: 'w2',
        message: expect.stringContaining('exited with 75'),
        evidence: [{ text: expect.stringContaining('no quorum') }],
      },
    ]);
    hook('true');
    await operator.expectExit(0, 'retry', '--reload');
    expect(await cluster.sh('w2', 'cat /root/tries')).toBe('ran\nran\n');
    await expectWhollyAt(cluster, '1.33.4');
  });
});
