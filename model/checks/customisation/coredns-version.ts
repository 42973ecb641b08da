import { isManaged, SKIP_PHASES_SINCE } from '../../addons.js';
import { type CustomisedFacts, controlPlaneHops } from '../../customisations.js';
import { blocker, type Check } from '../../finding.js';
import { imageTag } from '../../images.js';
import { isOlder, minorOf, type Version } from '../../version.js';

/** The CoreDNS that kubeadm ships, from each release on. It knows no newer one. */
const SHIPPED: [kubeadm: Version, coreDns: Version][] = [
  ['1.29.0', '1.11.1'],
  ['1.30.5', '1.11.3'],
  ['1.31.0', '1.11.1'],
  ['1.31.1', '1.11.3'],
  ['1.33.0', '1.12.0'],
  ['1.34.0', '1.12.1'],
  ['1.35.0', '1.13.1'],
  ['1.36.0', '1.14.2'],
  ['1.37.0', '1.14.6'],
];

function shippedBy(kubeadm: Version): Version | undefined {
  if (minorOf(kubeadm) > minorOf(SHIPPED.at(-1)?.[0] ?? kubeadm)) return undefined;
  return SHIPPED.findLast(([since]) => !isOlder(kubeadm, since))?.[1];
}

export const coreDnsVersion: Check = {
  name: 'coredns-version',
  summary: "Each hop's kubeadm knows the CoreDNS that it will find, and so can migrate its Corefile.",
  run(facts: CustomisedFacts, route) {
    const state = facts.customisations?.addons.coreDns;
    if (state?.image === undefined || !isManaged(state)) return [];
    const { imageTag: pinned } = facts.configuration.dns;
    for (const [index, hop] of controlPlaneHops(facts, route).entries()) {
      const tag = index === 0 ? imageTag(state.image) : pinned;
      if (tag === undefined) continue;
      const [release, shipped] = [tag.match(/^v?((?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*))$/)?.[1], shippedBy(hop)];
      if (release !== undefined && !isOlder(shipped ?? release, release)) continue;
      const why = release === undefined ? 'is no upstream release' : `is newer than its own v${shipped}`;
      const message = `kubeadm ${hop} will refuse to upgrade: the CoreDNS tag ${tag} ${why}, so it cannot migrate the Corefile.`;
      const effect = minorOf(hop) >= SKIP_PHASES_SINCE ? 'leave CoreDNS as it is' : 'let kubeadm replace it unchecked';
      return [blocker([], message, `Run a tag that kubeadm knows, or pass --ignore coredns-version to ${effect}.`)];
    }
    return [];
  },
};
