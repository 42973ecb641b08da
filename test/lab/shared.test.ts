import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { closedPort } from '../fakes/loopback.js';
import { startTemporal } from '../fakes/temporal.js';
import { Operator, until } from '../support/operator.js';
import { expectWhollyAt, kubeadmRuns, kubeadmSays, scenario, writeMarker } from '../support/scenario.js';
import { startS3 } from '../support/services.js';

scenario('shared', { version: '1.32.2', workers: 1 }, (scene) => {
  const workers = [];
  let marker;

  /** With a state folder of its own, and neither the fleet file nor its scripts. */
  async function startWorker() {
    const account = Object.assign(new Operator(), { env: scene.operator.env });
    const port = await closedPort();
    const child = account.start('worker', '--task-queue', 'dc-east', '--health', String(port));
    for (const stream of [child.stdout, child.stderr]) stream.resume();
    workers.push({ account, child, exited: once(child, 'exit') });
    await until('the worker', async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok, 3);
  }

  it('has one worker finish the run of another that is killed', async () => {
    const { cluster, operator } = scene;
    const [temporal, s3] = await Promise.all([startTemporal(operator.folder), startS3()]);
    scene.cleanUp = async () => {
      for (const { child } of workers) child.kill('SIGKILL');
      await Promise.all([temporal.stop(), s3.stop(), ...workers.map(({ account }) => account.leave())]);
    };
    operator.env = {
      ...s3.env,
      TEMPORAL_ADDRESS: temporal.address,
      KUBEFERRY_PAYLOAD_KEY: randomBytes(32).toString('base64'),
    };
    const note = {
      name: 'note',
      run: operator.writeScript('note.sh', 'echo "$KUBEFERRY_FROM $KUBEFERRY_TO" >>/root/notes'),
      always: true,
    };
    operator.writeFleet(
      cluster,
      { taskQueue: 'dc-east', hooks: { afterNode: [note], afterCluster: [note] } },
      { engine: 'shared', store: s3.store },
    );

    // The second starts once the first has the step, so that it is certain which of them is cut off.
    await startWorker();
    await operator.expectExit(0, 'upgrade', '--to', '1.32.3', '--yes', '--detach', '--run-id', 'up');
    await kubeadmSays(cluster, 'cp1', '+ kubeadm upgrade apply');
    await startWorker();
    expect((await operator.json(0, 'status')).clusters[0].nodes[0].step).toBe('control-plane');
    workers[0].child.kill('SIGKILL');

    await operator.expectExit(0, 'status', '--watch');
    await expectWhollyAt(cluster, '1.32.3');
    expect(await kubeadmRuns(cluster, 'cp1')).toBe(1);
    expect(
      (await operator.expectExit(0, 'history')).match(/kubeadm upgrade apply: (started|exit status 0)/g),
    ).toHaveLength(2);
    await operator.expectExit(0, 'history', '--verify');
    marker = await writeMarker(cluster, 'after');
  });

  it('has that worker roll it back, from the S3 store alone', async () => {
    const { cluster, operator } = scene;
    await operator.expectExit(0, 'backup', 'verify');
    await operator.expectExit(0, 'rollback', 'up', '--all', '--yes', '--reason', 'drill');
    await expectWhollyAt(cluster, '1.32.2');
    expect(await marker()).toBe(true);
    expect(await cluster.sh('w1', 'cat /root/notes')).toBe('1.32.2 1.32.3\n1.32.3 1.32.2\n');
    expect(await cluster.sh('cp1', 'cat /root/notes')).toBe('1.32.2 1.32.3\n'.repeat(2) + '1.32.3 1.32.2\n'.repeat(2));
    for (const { home } of [operator, ...workers.map(({ account }) => account)])
      expect(existsSync(join(home, 'store'))).toBe(false);

    workers[1].child.kill('SIGTERM');
    expect(await workers[1].exited).toEqual([0, null]);
  });
});
