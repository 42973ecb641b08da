import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, it } from 'vitest';
import { expectWhollyAt, expectWorkloadsToWork, scenario, writeMarker } from '../support/scenario.js';

scenario('backups', { version: '1.33.4', workers: 0 }, (scene) => {
  let store;
  let writtenBefore;
  const writeKey = (identity) => writeFileSync(join(scene.operator.folder, 'store.key'), `${identity}\n`);
  const loseEngine = async () => {
    await scene.operator.expectExit(0, 'engine', 'stop');
    rmSync(scene.operator.home, { recursive: true });
  };

  it('disrupts nothing while it cannot decrypt its own backup', async () => {
    const { cluster, operator } = scene;
    const identity = await generateIdentity();
    store = {
      identity,
      spec: { url: 'store', encryptTo: [await identityToRecipient(identity)], identityFile: 'store.key' },
    };
    operator.writeFleet(cluster, {}, { store: store.spec });
    writeKey(await generateIdentity());
    const { failures } = await operator.json(4, 'upgrade', '--yes', '--to', '1.34.3', '--run-id', 'doomed');
    expect(failures).toMatchObject([{ step: 'trial-restore', message: expect.stringContaining('cannot decrypt') }]);
    expect(await cluster.sh('cp1', 'kubeadm version -o short')).toBe('v1.33.4\n');
  });

  it('breaks the lock of a dead run, but not of a live one', async () => {
    const { cluster, operator } = scene;
    const unlock = (code) => operator.expectExit(code, 'unlock', '--cluster', scene.name, '--reason', 'engine lost');
    expect(await unlock(3)).toContain('kubeferry abort doomed');
    await loseEngine();
    expect(await operator.expectExit(3, 'plan', '--to', '1.34.3')).toContain('locked by the run doomed');
    expect(await unlock(0)).toContain('broke the lock of the run doomed');
    expect(await operator.expectExit(0, 'history')).toContain('broke the lock of doomed [engine lost]');
    await expectWhollyAt(cluster, '1.33.4');
  });

  it('makes a backup that only its owner can read, and only with the key', async () => {
    const { cluster, operator } = scene;
    writeKey(store.identity);
    await cluster.kubectl(['create', 'secret', 'generic', 'treasure', '--from-literal=word=swordfish-7']);
    writtenBefore = await writeMarker(cluster, 'before');
    await operator.expectExit(0, 'backup', 'create');
    await operator.expectExit(0, 'backup', 'verify');

    const root = join(operator.folder, 'store');
    const files = readdirSync(root, { recursive: true })
      .map((name) => join(root, name))
      .filter((path) => statSync(path).isFile());
    expect(files.filter((path) => path.endsWith('etcd.db.age')).length).toBeGreaterThan(0);
    for (const path of files) {
      expect(statSync(path).mode & 0o777, path).toBe(0o600);
      expect(readFileSync(path, 'latin1'), path).not.toMatch(/swordfish-7|PRIVATE KEY/);
    }
  });

  it('restores it from the store alone', async () => {
    const { cluster, operator } = scene;
    const writtenAfter = await writeMarker(cluster, 'after');
    await loseEngine();
    const [{ id }] = (await operator.json(0, 'backup', 'list')).backups;
    await operator.expectExit(3, 'backup', 'restore', id, '--reason', 'drill', '--yes');
    await operator.expectExit(0, 'backup', 'restore', id, '--reason', 'drill', '--confirm', scene.name);
    expect([await writtenBefore(), await writtenAfter()]).toEqual([true, false]);
    expect(await operator.expectExit(0, 'logs')).toContain('Restoring with etcdutl');
    await expectWhollyAt(cluster, '1.33.4');
    await expectWorkloadsToWork(cluster);
  });
});
