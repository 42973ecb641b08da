import { controlPlaneHops } from '../../customisations.js';
import { blocker, type Check, info, type Verdict } from '../../finding.js';
import { RETIRED_UPSTREAM, UPSTREAM } from '../../images.js';
import { isOlder, minorOf, releaseIn, type Version } from '../../version.js';

/** The oldest etcd that starts from the manifest which kubeadm writes, from each minor on. */
const ETCD_FLOORS: [minor: number, etcd: Version][] = [
  [31, '3.5.11'],
  [36, '3.6.0'],
];

export const images: Check = {
  name: 'images',
  summary: "The image repository and the pinned tags in kubeadm's configuration can serve every hop.",
  run(facts, route) {
    const last = controlPlaneHops(facts, route).at(-1);
    if (last === undefined) return [];
    const { imageRepository, etcdImageTag, dns } = facts.configuration;
    const verdicts: Verdict[] = [];
    if (imageRepository === RETIRED_UPSTREAM) {
      const message = `imageRepository is ${RETIRED_UPSTREAM}, which is frozen, and under which kubeadm looks for CoreDNS in the wrong place.`;
      verdicts.push(blocker([], message, `Set it to ${UPSTREAM} in the ConfigMap kube-system/kubeadm-config.`));
    }
    if (etcdImageTag !== undefined) verdicts.push(judgeEtcdTag(etcdImageTag, last));
    if (dns.imageTag !== undefined)
      verdicts.push(info([], `dns.imageTag pins CoreDNS to ${dns.imageTag}, and it stays there.`, 'Nothing to do.'));
    return verdicts;
  },
};

function judgeEtcdTag(tag: string, hop: Version): Verdict {
  const [pinned, floor] = [releaseIn(tag), ETCD_FLOORS.findLast(([minor]) => minorOf(hop) >= minor)?.[1]];
  const pin = `etcd.local.imageTag pins etcd to ${tag}`;
  if (!pinned || !floor || !isOlder(pinned, floor)) return info([], `${pin}, and it stays there.`, 'Nothing to do.');
  const message = `${pin}, but the manifest that kubeadm ${hop} writes needs ${floor} or later.`;
  return blocker([], message, 'Raise or remove the tag in the ConfigMap kube-system/kubeadm-config.');
}
