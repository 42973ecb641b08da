import { setTimeout as sleep } from 'node:timers/promises';
import type { LabCluster } from '../lab/cluster/lab-cluster.js';

/**
 * The procedure of the Kubernetes documentation's "Upgrading kubeadm clusters" for one hop, with no pause, no check and
 * no backup. Its commands reach the nodes directly, so it pays nothing for SSH.
 */
export async function upgradeByHand(cluster: LabCluster, version: string): Promise<void> {
  const minor = version.replace(/\.\d+$/, '');
  const install = (...names: string[]): string =>
    `apt-mark unhold ${names.join(' ')}; apt-get update -q
    apt-get install -qy ${names.map((name) => `${name}='${version}-*'`).join(' ')}; apt-mark hold ${names.join(' ')}`;
  // A person whose kubectl fails while a pod restarts runs it again.
  const kubectl = async (...args: string[]): Promise<void> => {
    for (let tries = 1; ; tries++) {
      try {
        return void (await cluster.kubectl(args));
      } catch (error) {
        if (tries === 60) throw error;
        await sleep(1000);
      }
    }
  };
  for (const [index, { name }] of cluster.nodes.entries()) {
    await cluster.sh(
      name,
      `sed -i -E 's#/v1\\.[0-9]+/#/v${minor}/#' /etc/apt/sources.list.d/kubernetes.list
      ${install('kubeadm')}
      kubeadm upgrade ${index === 0 ? `apply -y v${version}` : 'node'}`,
    );
    await kubectl('drain', name, '--ignore-daemonsets');
    await cluster.sh(name, `${install('kubelet', 'kubectl')}; systemctl daemon-reload; systemctl restart kubelet`);
    await kubectl('uncordon', name);
  }
}
