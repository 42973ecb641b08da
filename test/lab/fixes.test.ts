import { expect, it } from 'vitest';
import {
  coreDnsContainer,
  editConfiguration,
  editYaml,
  findingsOf,
  inKubeSystem,
  manifest,
  readConfiguration,
  readYaml,
} from '../support/hand-edits.js';
import { expectWhollyAt, moveEtcd, scenario, writeMarker } from '../support/scenario.js';

const FIXES = ['etcd-data-dir', 'coredns-image-path'];

scenario('fixes', { version: '1.32.2', workers: 0 }, (scene) => {
  let mirrors;
  let before;
  let marker;

  it('shows each accepted fix in the plan, and makes it', async () => {
    const { cluster, operator } = scene;
    mirrors = await cluster.startMirrors();
    await moveEtcd(cluster, 'cp1', '/main/data/etcd', 'stale');
    marker = await writeMarker(cluster, 'after-the-move');
    await editConfiguration(cluster, ({ dns }) => Object.assign(dns, { imageRepository: `${mirrors.flat}/coredns` }));
    before = await readConfiguration(cluster);
    operator.writeFleet(cluster, { fix: FIXES });

    const { of } = await findingsOf(operator, '--to', '1.32.3');
    expect(FIXES.flatMap(of)).toMatchObject([
      { fixing: true, change: { key: 'etcd.local.dataDir', to: '/main/data/etcd' } },
      { fixing: true, change: { key: 'dns.imageRepository', to: mirrors.flat } },
    ]);
    expect(of('hand-edits')).toEqual([]);

    await operator.expectExit(0, 'upgrade', '--to', '1.32.3', '--yes', '--run-id', 'fixed');
    await expectWhollyAt(cluster, '1.32.3');
    expect(await readConfiguration(cluster)).toMatchObject({
      etcd: { local: { dataDir: '/main/data/etcd' } },
      dns: { imageRepository: mirrors.flat },
    });
    expect((await coreDnsContainer(cluster)).image).toBe(`${mirrors.flat}/coredns:v1.11.3`);
    expect(await cluster.sh('cp1', `cat ${manifest('etcd')}`)).not.toContain('/var/lib/etcd');
    expect(await marker()).toBe(true);
  });

  it('takes the fixes back in a rollback', async () => {
    const { cluster, operator } = scene;
    await operator.expectExit(0, 'rollback', 'fixed', '--all', '--yes', '--reason', 'drill');
    await expectWhollyAt(cluster, '1.32.2');
    expect(await readConfiguration(cluster)).toEqual(before);
    expect(await marker()).toBe(true);
  });

  it('blocks at a CoreDNS tag that kubeadm refuses, and leaves CoreDNS alone if told to', async () => {
    const { cluster, operator } = scene;
    const image = 'registry.k8s.io/coredns/coredns:v1.11.3-vendor.1';
    await cluster.sh('cp1', `ctr -n k8s.io images tag --force registry.k8s.io/coredns/coredns:v1.11.3 ${image}`);
    await inKubeSystem(cluster, 'set', 'image', 'deployment/coredns', `coredns=${image}`);
    operator.writeFleet(cluster);
    expect((await findingsOf(operator, '--to', '1.32.3')).of('coredns-version')).toMatchObject([{ blocking: true }]);
    const alone = await cluster.exec('cp1', ['kubeadm', 'upgrade', 'apply', 'v1.32.2', '--dry-run', '--yes']);
    expect(alone.stderr).toContain('[ERROR CoreDNS');

    // A kubelet sees no change when only such a default goes, and kubeadm alone would wait for etcd to restart.
    await editYaml(cluster, 'cp1', manifest('etcd'), ({ spec }) => {
      spec.containers[0].imagePullPolicy = 'IfNotPresent';
    });
    const waived = ['upgrade', '--to', '1.32.3', '--yes', '--ignore', 'coredns-version'];
    await operator.expectExit(2, ...waived);
    await operator.expectExit(0, ...waived, '--reason', 'our own build');
    expect((await coreDnsContainer(cluster)).image).toBe(image);
    expect((await readYaml(cluster, 'cp1', manifest('etcd'))).spec.containers[0].imagePullPolicy).toBe('IfNotPresent');
  });
});
