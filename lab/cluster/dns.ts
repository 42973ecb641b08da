import type { Kubectl } from './kubectl.js';

/**
 * The lab's CoreDNS is 1.8.4 under every tag, and rejects the `disable` lines that kubeadm writes from 1.32 on.
 * The `log` block makes the Corefile a custom one, which upgrades keep. Pods that read the old one crash and restart.
 */
export async function adaptCorefile(kubectl: Kubectl): Promise<void> {
  const corefile = await kubectl.run([
    '-n',
    'kube-system',
    'get',
    'configmap',
    'coredns',
    '-o',
    'jsonpath={.data.Corefile}',
  ]);
  const Corefile = corefile
    .replace(/^ *disable .*\n/gm, '')
    .replace(/^( *)errors$/m, '$&\n$1log . {\n$1   class error\n$1}');
  await kubectl.run([
    '-n',
    'kube-system',
    'patch',
    'configmap',
    'coredns',
    '-p',
    JSON.stringify({ data: { Corefile } }),
  ]);
}
