import { expect, it } from 'vitest';
import { breakApiServer, expectWhollyAt, expectWorkloadsToWork, scenario, writeMarker } from '../support/scenario.js';

scenario('several-hops', { workers: 1 }, (scene) => {
  let writtenBefore;

  it('goes from 1.31.4 to 1.33.4 in one run', async () => {
    const { cluster, operator } = scene;
    writtenBefore = await writeMarker(cluster, 'before');
    await operator.expectExit(0, 'upgrade', '--yes', '--to', '1.33.4', '--run-id', 'up');
    await expectWhollyAt(cluster, '1.33.4');
    expect((await operator.json(0, 'backup', 'list')).backups.map((backup) => backup.kubernetesVersion)).toEqual([
      '1.31.4',
      '1.32.3',
    ]);
  });

  it('goes back over both hops, starting with the API server down', async () => {
    const { cluster, operator } = scene;
    await breakApiServer(cluster, 'cp1');
    await operator.expectExit(
      0,
      'rollback',
      'up',
      '--all',
      '--reason',
      'drill',
      '--restore-etcd',
      '--confirm',
      scene.name,
    );
    await expectWhollyAt(cluster, '1.31.4');
    expect(await writtenBefore()).toBe(true);
    await expectWorkloadsToWork(cluster);
  });
});
