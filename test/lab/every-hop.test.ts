import { expect, it } from 'vitest';
import { expectSameEnd, twoClusters } from '../support/both-strategies.js';
import { kubectlJson, scenario } from '../support/scenario.js';

const SHAPE = { controlPlanes: 1, workers: 0 };

// The lab's other hops keep kubeadm: those before 1.32, and those to 1.34, whose etcd it has only a stand-in for.
scenario('every-hop', SHAPE, (scene) => {
  let clusters;
  it.each(['1.32.2', '1.32.3', '1.33.4'])('ends the hop to %s where stock kubeadm ends', async (to) => {
    clusters ??= await twoClusters(scene, SHAPE);
    const { files } = await expectSameEnd(scene.operator, clusters, to);
    expect(files[0]).toContain(`kube-apiserver:v${to}`);
  });

  it('began to roll out kube-proxy only once the new CoreDNS ran', async () => {
    for (const cluster of clusters) {
      const get = async (kind, app) =>
        (await kubectlJson(cluster, '-n', 'kube-system', 'get', kind, '-l', `k8s-app=${app}`)).items;
      const proxy = (await get('controllerrevisions', 'kube-proxy')).map(({ metadata }) => metadata.creationTimestamp);
      const dns = (await get('pods', 'kube-dns')).map(
        ({ status }) => status.containerStatuses[0].state.running.startedAt,
      );
      expect(Date.parse(proxy.sort().at(-1))).toBeGreaterThanOrEqual(Date.parse(dns.sort()[0]));
    }
  });
});
