import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, it } from 'vitest';
import { Operator } from '../support/operator.js';
import { expectWhollyAt, kubeadmRuns, kubeadmSays, scenario, writeMarker } from '../support/scenario.js';

scenario('interruptions', { workers: 0 }, (scene) => {
  let rival;
  let winner;
  let writtenBefore;
  const expectKubeadmRunning = () => scene.cluster.sh('cp1', 'pgrep -x kubeadm');
  afterAll(() => rival?.leave());

  it('lets only one of two engines have the cluster', async () => {
    const { cluster, operator } = scene;
    writtenBefore = await writeMarker(cluster, 'before');
    rival = new Operator();
    rival.writeFleet(cluster);
    const both = [operator, rival];
    await Promise.all(both.map((each) => each.expectExit(0, 'runs')));
    // The same run ID on both, which must not make them one run.
    const upgrades = both.map(async (each) => ({
      each,
      ...(await each.run('upgrade', '--yes', '--to', '1.32.3', '--run-id', 'up')),
    }));
    const loser = await Promise.race(upgrades);
    expect(loser.code).toBe(3);
    expect(loser.stdout).toContain('The cluster is locked by the run up');
    winner = { operator: both.find((each) => each !== loser.each), followed: upgrades[1 - both.indexOf(loser.each)] };
  });

  it('runs kubeadm once, although the worker and Temporal are killed and SSH is cut for two minutes', async () => {
    const { cluster } = scene;
    const { operator, followed } = winner;
    await kubeadmSays(cluster, 'cp1', '[upgrade/staticpods]');
    // More than one where a busy machine made kubeadm's own health check time out, before any fault.
    const runsBefore = await kubeadmRuns(cluster, 'cp1');
    for (const which of ['workerPid', 'serverPid']) {
      await expectKubeadmRunning();
      await operator.kill(which);
      expect((await operator.json(0, 'status')).state).toBe('running');
    }
    await expectKubeadmRunning();
    await cluster.cutSsh('cp1');
    await sleep(120_000);
    await cluster.restoreSsh('cp1');

    await operator.expectExit(0, 'status', '--watch');
    await followed;
    expect(await kubeadmRuns(cluster, 'cp1')).toBe(runsBefore);
    expect((await operator.expectExit(0, 'logs')).match(/\+ kubeadm upgrade apply/g)).toHaveLength(runsBefore);
    await expectWhollyAt(cluster, '1.32.3');
    expect(await writtenBefore()).toBe(true);
  });
});
