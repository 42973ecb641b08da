import { expect, it } from 'vitest';
import { until } from '../support/operator.js';
import { expectWhollyAt, kubeadmRuns, kubeadmSays, moveEtcd, scenario, writeMarker } from '../support/scenario.js';

// Holds dpkg between unpacking and configuring, until a reboot empties /run.
const STALL_DPKG = `touch /run/stall
echo 'post-invoke=[ ! -e /run/stall ] || [ "$DPKG_HOOK_ACTION" != unpack ] || { touch /run/stalled; sleep 900; }' >/etc/dpkg/dpkg.cfg.d/stall`;

scenario('reboots', { workers: 1 }, (scene) => {
  it('finishes after a reboot during kubeadm upgrade apply, and another during a package install', async () => {
    const { cluster, operator } = scene;
    await moveEtcd(cluster, 'cp1', '/main/data/etcd', 'absent');
    const writtenBefore = await writeMarker(cluster, 'before');
    await cluster.sh('w1', STALL_DPKG);
    await operator.expectExit(0, 'upgrade', '--yes', '--to', '1.32.3', '--detach');

    await kubeadmSays(cluster, 'cp1', '/etc/kubernetes/manifests/kube-apiserver.yaml');
    await cluster.reboot('cp1');
    await until('dpkg to be half-way', () => cluster.sh('w1', 'ls /run/stalled'), 20);
    expect(await cluster.sh('w1', "dpkg-query -W -f '${Status}' kubeadm")).toBe('install ok unpacked');
    await cluster.reboot('w1');

    await operator.expectExit(0, 'status', '--watch');
    expect(await kubeadmRuns(cluster, 'cp1')).toBeGreaterThanOrEqual(2);
    await expectWhollyAt(cluster, '1.32.3');
    expect(await writtenBefore()).toBe(true);
    await cluster.sh('cp1', 'test ! -e /var/lib/etcd');
  });
});
