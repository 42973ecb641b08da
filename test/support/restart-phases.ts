import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { manifest } from './hand-edits.js';
import { until } from './operator.js';
import { expectWhollyAt, expectWorkloadsToWork, kubeadmRuns, logOn, scenario, writeMarker } from './scenario.js';

const said = (job, words) => `cat /var/lib/kubeferry/jobs/*/*${job}*/log </dev/null 2>/dev/null | grep -cF '${words}'`;

/** Each prints a count, which rises as a control plane enters the phase. */
const PHASES = {
  'renewing certificates': said('control-plane', '+ kubeadm certs renew'),
  'stopping the API server': said('control-plane', 'Stopping the API server'),
  'without manifests': `[ -e ${manifest('etcd')} ]; echo $?`,
  'starting the new pods': said('control-plane', 'Swapped the manifests'),
  'running kubeadm': said('control-plane', '+ kubeadm upgrade apply'),
  'stopping the pods for the kubelet': said('kubelet-restart', 'Stopping the API server'),
  'starting the new kubelet': said('kubelet-restart', 'Restarting the kubelet'),
};
const BAD_IMAGE = '/etc/kubernetes/patches/kube-apiserver+json.json';

/** One control plane, which has no other to lean on, meets each fault in each phase of a single restart. */
export function faultsInEachPhase(name, from, to) {
  scenario(name, { version: from, controlPlanes: 1, workers: 0 }, (scene) => {
    let written;
    const signal = (which) => scene.cluster.sh('cp1', `systemctl kill -s ${which} 'kubeferry-*'`);
    const upgrade = (run) => scene.operator.expectExit(0, 'upgrade', '--yes', '--to', to, '--run-id', run, '--detach');
    const startWorker = () => scene.operator.expectExit(0, 'status');

    /** Has the run go on, and holds the node's command still as it enters the phase. */
    async function holdIn(phase, goOn) {
      const count = `$(set +e; ${PHASES[phase]}; true)`;
      const held = scene.cluster.sh(
        'cp1',
        `before=${count}; until [ ${count} -gt "$before" ]; do [ $SECONDS -lt 600 ]; sleep 0.05; done
        systemctl kill -s STOP 'kubeferry-*'`,
      );
      await Promise.all([held, sleep(1500).then(goOn)]);
    }

    async function rollBack(run) {
      const { cluster, operator } = scene;
      const restore = ['--restore-etcd', '--confirm', cluster.name];
      await operator.expectExit(0, 'rollback', run, '--all', ...restore, '--reason', 'test', '--yes');
      await expectWhollyAt(cluster, from);
      await expectWorkloadsToWork(cluster);
      expect(await written()).toBe(true);
    }

    async function finish(run) {
      await scene.operator.expectExit(0, 'status', run, '--watch');
      await expectWhollyAt(scene.cluster, to);
      expect(await written()).toBe(true);
    }

    it("survives a cut link and the worker's death in each phase, and does nothing twice", async () => {
      const { cluster, operator } = scene;
      written = await writeMarker(cluster, 'before');
      let goOn = () => upgrade('cut');
      for (const phase of Object.keys(PHASES)) {
        await holdIn(phase, goOn);
        await cluster.cutSsh('cp1');
        await sleep(2000);
        await operator.kill('workerPid');
        await cluster.restoreSsh('cp1');
        goOn = () => Promise.all([signal('CONT'), startWorker()]);
      }
      await goOn();
      await finish('cut');
      expect(await kubeadmRuns(cluster, 'cp1')).toBe(1);
      expect((await logOn(operator, 'cut', 'cp1')).match(/^Swapped/gm)).toHaveLength(1);
    });

    it('rolls that back', () => rollBack('cut'));

    it('comes back from a reboot in each phase with no worker, and finishes', async () => {
      const { cluster, operator } = scene;
      let goOn = () => upgrade('reboot');
      for (const phase of Object.keys(PHASES)) {
        await holdIn(phase, goOn);
        await operator.kill('workerPid');
        await cluster.reboot('cp1');
        await until(`the API after a reboot while ${phase}`, () => cluster.kubectl(['get', '--raw', '/readyz']), 4);
        goOn = startWorker;
      }
      await goOn();
      await finish('reboot');
    });

    it('rolls that back too', () => rollBack('reboot'));

    it('puts the old pods back when an image is bad, and rolls back', async () => {
      const { cluster, operator } = scene;
      await cluster.sh('cp1', 'mkdir -p /etc/kubernetes/patches');
      operator.writeFleet(cluster, { controlPlane: { patches: '/etc/kubernetes/patches', restartTimeout: '1m' } });
      const before = await cluster.sh('cp1', 'cat /etc/kubernetes/manifests/*');
      const [, image] = before.match(/image: (\S+etcd\S+)/);
      const patch = JSON.stringify([{ op: 'replace', path: '/spec/containers/0/image', value: image }]);
      // Once the plan is made, which would refuse it.
      const spoil = `until ls /var/lib/kubeferry/jobs/image*/*-kubeadm-* 2>/dev/null; do sleep 0.1; done; echo '${patch}' >${BAD_IMAGE}`;
      await Promise.all([cluster.sh('cp1', spoil), upgrade('image')]);
      const { failures } = await operator.json(4, 'status', 'image', '--watch');
      expect(failures).toMatchObject([{ message: expect.stringMatching(/put back, and are up.*kube-apiserver/) }]);
      expect(await cluster.sh('cp1', 'cat /etc/kubernetes/manifests/*')).toBe(before);
      await cluster.sh('cp1', `rm ${BAD_IMAGE}`);
      await rollBack('image');
    });
  });
}
