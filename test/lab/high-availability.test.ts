import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { until } from '../support/operator.js';
import {
  expectWhollyAt,
  expectWorkloadsToWork,
  kubectlJson,
  moveEtcd,
  scenario,
  writeMarker,
} from '../support/scenario.js';

const DATA_DIRS = { cp1: '/main/data/etcd', cp2: '/srv/etcd two', cp3: '/data/third/etcd' };

scenario('high-availability', { controlPlanes: 3, workers: 2 }, (scene) => {
  let writtenBefore;
  let writtenAfter;
  const rollback = () => ['rollback', 'up', '--cluster', scene.name, '--reason', 'drill', '--yes'];
  const restore = () => [...rollback(), '--restore-etcd', '--confirm', scene.name];
  const etcdProcesses = () =>
    Promise.all(Object.keys(DATA_DIRS).map((node) => scene.cluster.sh(node, 'pgrep -x etcd')));
  const expectDataDirs = async () => {
    for (const [node, path] of Object.entries(DATA_DIRS)) {
      expect(
        await scene.cluster.sh(
          node,
          'ls -l /proc/$(pgrep -x etcd)/fd >/dev/null; cat /proc/$(pgrep -x etcd)/mountinfo',
        ),
      ).toContain(`${path.replace(' ', '\\040')} /var/lib/etcd`);
    }
  };

  it('upgrades five nodes, with etcd at a different path on each control plane, and fails no request', async () => {
    const { cluster, operator } = scene;
    await moveEtcd(cluster, 'cp1', DATA_DIRS.cp1, 'stale');
    await moveEtcd(cluster, 'cp2', DATA_DIRS.cp2, 'absent');
    await moveEtcd(cluster, 'cp3', DATA_DIRS.cp3, 'empty');
    writtenBefore = await writeMarker(cluster, 'after-move');
    await cluster.kubectl(['cordon', 'w2']);

    const web = await cluster.watchWeb();
    await operator.expectExit(0, 'upgrade', '--yes', '--to', '1.32.3', '--run-id', 'up');
    const { requests, failed } = await web.stop();
    await expectWhollyAt(cluster, '1.32.3', { cordoned: ['w2'] });
    await expectDataDirs();
    expect(await writtenBefore()).toBe(true);
    expect(requests).toBeGreaterThan(500);
    expect(failed).toEqual([]);
  });

  it('says what a restore would cost, and refuses one that is not confirmed by name', async () => {
    const { cluster, operator } = scene;
    writtenAfter = await writeMarker(cluster, 'after-upgrade');
    const spec = { capacity: { storage: '1Mi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/srv/late' } };
    const volume = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'late-volume' }, spec };
    await cluster.kubectl(['create', '-f', '-'], { stdin: JSON.stringify(volume) });

    expect(await operator.expectExit(0, ...rollback(), '--dry-run')).toMatch(/snapshot is \d+m\d+s old.*late-volume/s);
    expect(await operator.expectExit(3, ...rollback())).toContain(`--restore-etcd --confirm ${scene.name}`);
    await operator.expectExit(3, ...rollback(), '--restore-etcd');
  });

  it('refuses a damaged snapshot before anything is stopped', async () => {
    const { cluster, operator } = scene;
    const [{ location }] = (await operator.json(0, 'backup', 'list')).backups;
    const path = join(location, 'etcd.db');
    const whole = readFileSync(path);
    writeFileSync(path, Buffer.from(whole).fill(1, 9000, 9004));
    const processes = await etcdProcesses();

    expect(await operator.expectExit(1, 'backup', 'verify')).toContain('is damaged');
    expect(await operator.expectExit(3, ...restore())).toContain('is damaged');
    expect(await etcdProcesses()).toEqual(processes);
    await expectWhollyAt(cluster, '1.32.3', { cordoned: ['w2'] });
    writeFileSync(path, whole);
  });

  it('restores all three members, although the worker is killed while they are down', async () => {
    const { cluster, operator } = scene;
    const revision = async () =>
      Number(JSON.parse(await cluster.kubectl(['get', '--raw', '/api/v1/namespaces'])).metadata.resourceVersion);
    const revisionBefore = await revision();
    await operator.expectExit(0, ...restore(), '--run-id', 'back', '--detach');
    await until(
      'etcd to be stopped',
      () => cluster.sh('cp1', 'ls /var/lib/kubeferry/restore/*/*/replaced/etc/kubernetes/manifests/etcd.yaml'),
      20,
    );
    await operator.kill('workerPid');
    await operator.expectExit(0, 'status', 'back', '--watch');

    await expectWhollyAt(cluster, '1.31.4', { cordoned: ['w2'] });
    await expectDataDirs();
    expect([await writtenBefore(), await writtenAfter()]).toEqual([true, false]);
    expect(await revision()).toBeGreaterThan(revisionBefore);
    expect((await kubectlJson(cluster, 'get', 'pv')).items).toEqual([]);
    for (const [node, path] of Object.entries(DATA_DIRS))
      await cluster.sh(node, `test -s '${path}'.kubeferry-*/old-member/snap/db`);
    await expectWorkloadsToWork(cluster);
    expect((await operator.json(0, 'status', 'up')).state).toBe('rolled-back');
  });
});
