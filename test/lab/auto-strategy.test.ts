import { expect, it } from 'vitest';
import { manifest } from '../support/hand-edits.js';
import { until } from '../support/operator.js';
import { expectWhollyAt, expectWorkloadsToWork, logOn, scenario, writeMarker } from '../support/scenario.js';

scenario('auto-strategy', { controlPlanes: 1, workers: 0 }, (scene) => {
  const swapsOf = async (run) => (await logOn(scene.operator, run, 'cp1')).match(/^Swapped/gm)?.length ?? 0;

  /** Kills the node's command once `condition` holds there, and the worker before it, so that nothing tries again. */
  async function killEverythingWhen(condition) {
    const { cluster, operator } = scene;
    await cluster.sh('cp1', `until ${condition}; do sleep 0.1; done; systemctl kill -s STOP 'kubeferry-*'`);
    expect(await cluster.sh('cp1', 'iptables -S INPUT')).toContain('kubeferry');
    await operator.kill('workerPid');
    await cluster.sh('cp1', "systemctl kill -s KILL 'kubeferry-*'");
    await until('the API, from outside', () => cluster.kubectl(['get', '--raw', '/readyz']), 3);
    expect(await cluster.sh('cp1', 'iptables -S; ls /etc/tmpfiles.d')).not.toContain('kubeferry');
  }

  it('chooses a single restart for one control plane, and says why', async () => {
    const said = await scene.operator.expectExit(
      0,
      'upgrade',
      '--yes',
      '--to',
      '1.32.3',
      '--run-id',
      'first',
      '--detach',
    );
    expect(said).toMatch(/That is a guess.*uses the strategy single-restart, because/s);
  });

  it('gets its control plane back by itself when the swap is killed', () =>
    killEverythingWhen(`[ ! -e ${manifest('etcd')} ]`));

  it("does so too when the kubelet's restart is killed, and then finishes", async () => {
    const { cluster, operator } = scene;
    expect((await operator.json(0, 'status')).secondsLeft).toBeGreaterThan(0);
    await killEverythingWhen('! systemctl -q is-active kubelet && ! pgrep -x etcd >/dev/null');
    await operator.expectExit(0, 'status', '--watch');
    await expectWhollyAt(cluster, '1.32.3');
    expect(await swapsOf('first')).toBe(1);
  });

  it('goes to 1.33, where the kubelet needs its own API server, with no lost write and no 403', async () => {
    const { cluster, operator } = scene;
    const probe = await cluster.probe();
    const said = await operator.expectExit(0, 'upgrade', '--yes', '--to', '1.33.4', '--run-id', 'second');
    const { lostWrites, failed } = await probe.stop();
    expect(said).toContain('going by the run first');
    expect([lostWrites, failed.filter((line) => line.includes('HTTP 403'))]).toEqual([[], []]);
    await expectWhollyAt(cluster, '1.33.4');
    expect(await swapsOf('second')).toBe(1);
  });

  it('rolls that back', async () => {
    const { cluster, operator } = scene;
    const written = await writeMarker(cluster, 'after-the-backup');
    const restore = ['--restore-etcd', '--confirm', cluster.name];
    await operator.expectExit(0, 'rollback', 'second', '--all', ...restore, '--reason', 'test', '--yes');
    await expectWhollyAt(cluster, '1.32.3');
    await expectWorkloadsToWork(cluster);
    expect(await written()).toBe(false);
  });
});
