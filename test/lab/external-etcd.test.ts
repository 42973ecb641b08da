import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { HUB_ADDRESS } from '../../lab/addresses.js';
import { BINARY_PATH, buildBinaryMirror } from '../../lab/build/binary-mirror.js';
import { buildShared } from '../../lab/build/shared.js';
import { expectWhollyAt, scenario, writeMarker } from '../support/scenario.js';

const etcdPid = (cluster, host) => cluster.sh(host, 'systemctl show etcd -p MainPID --value');
const finding = ({ findings }, check) => findings.find((each) => each.check === check);

scenario('external-etcd', { workers: 0, etcd: 'external' }, (scene) => {
  it("says what a rollback cannot do, and upgrades all but etcd, from the fleet file's mirror", async () => {
    const { cluster, operator } = scene;
    const before = await etcdPid(cluster, 'e1');
    // Nothing listens on that port of the hub.
    await cluster.sh('cp1', "sed -i 's#1/core#1:9/core#' /etc/apt/sources.list.d/kubernetes.list");
    operator.writeFleet(cluster, {
      packages: { source: 'apt', url: `http://${HUB_ADDRESS}/core:/stable:/v{minor}/deb/` },
    });
    const [plan] = (await operator.json(0, 'plan', '--to', '1.32.3')).clusters;
    expect(plan.findings.filter(({ check }) => /etcd|certificates/.test(check))).toMatchObject([
      { check: 'etcd-external', severity: 'warning', message: expect.stringContaining('restore of etcd') },
    ]);
    expect(plan.artifacts.images.join()).not.toContain('etcd');

    await operator.expectExit(0, 'upgrade', '--yes', '--to', '1.32.3', '--run-id', 'up');
    await expectWhollyAt(cluster, '1.32.3');
    expect(await etcdPid(cluster, 'e1')).toBe(before);
    expect(await cluster.sh('cp1', 'ls /etc/kubernetes/manifests')).not.toContain('etcd');
    expect(await cluster.sh('e1', 'cat /var/lib/kubeferry/jobs/*/*/log')).toContain('Restoring with etcdutl');
    await operator.expectExit(0, 'backup', 'verify');
  });

  it('refuses the rollback that would need a restore, and takes back the kubelet', async () => {
    const { cluster, operator } = scene;
    const back = ['rollback', 'up', '--cluster', scene.name, '--reason', 'drill', '--yes'];
    expect(await operator.expectExit(3, ...back, '--restore-etcd', '--confirm', scene.name)).toContain('external');
    await operator.expectExit(0, ...back, '--node', 'cp1');
    expect(await cluster.kubectl(['get', 'nodes'])).toContain('v1.31.4');
  });
});

const LIKE_KUBESPRAY = { version: '1.32.2', workers: 0, packages: 'binary', etcd: 'external-on-control-planes' };

scenario('like-kubespray', LIKE_KUBESPRAY, (scene) => {
  let checksum;

  it('warns of the inventory, with binaries from a folder on the worker', async () => {
    const { cluster, operator } = scene;
    await cluster.sh('cp1', 'touch /etc/kubernetes/{kubelet.env,kubelet-config.yaml}');
    const mirror = await buildBinaryMirror((await buildShared()).releases);
    const folder = join(operator.folder, "-it's $(a) folder", '1.32.3');
    cpSync(join(mirror, BINARY_PATH.replace('{version}', '1.32.3').replace('{arch}', 'amd64')), folder, {
      recursive: true,
    });
    checksum = join(folder, 'kubectl.sha256');
    operator.writeFleet(cluster, { packages: { url: "-it's $(a) folder/{version}" } });
    const [plan] = (await operator.json(0, 'plan', '--to', '1.32')).clusters;
    expect(finding(plan, 'kubespray').remedy).toContain('kube_version to 1.32.3');
    expect(finding(plan, 'etcd-external').severity).toBe('info');
  });

  it('installs no binary that does not match its checksum', async () => {
    const { cluster, operator } = scene;
    const right = readFileSync(checksum);
    writeFileSync(checksum, '0'.repeat(64));
    const output = await operator.expectExit(4, 'upgrade', '--yes', '--to', '1.32.3', '--run-id', 'up');
    expect(output).toContain('kubectl.sha256');
    expect(await cluster.sh('cp1', 'kubeadm version -o short')).toBe('v1.32.2\n');
    writeFileSync(checksum, right);
    await operator.expectExit(0, 'retry');
    await expectWhollyAt(cluster, '1.32.3');
  });

  it('rolls the patch back, and keeps what was written since', async () => {
    const { cluster, operator } = scene;
    const [before, written] = [await etcdPid(cluster, 'cp1'), await writeMarker(cluster, 'after')];
    await operator.expectExit(0, 'rollback', 'up', '--all', '--reason', 'drill', '--yes');
    await expectWhollyAt(cluster, '1.32.2');
    expect([await written(), await etcdPid(cluster, 'cp1')]).toEqual([true, before]);
  });
});
