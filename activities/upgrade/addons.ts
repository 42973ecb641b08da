import { ADDON_NAMES, type Addons } from '../../model/cluster/addons.js';
import type { KubernetesObject } from '../../model/cluster/kubernetes-object.js';
import type { NodeRef } from '../../model/cluster/node.js';
import { type AddonDrift, addonObjects, upgradedObject } from '../../model/edits/addon-drift.js';
import { pathOf } from '../../model/edits/api-object.js';
import type { Edit } from '../../model/edits/compare.js';
import { withEdits } from '../../model/edits/patches.js';
import { type JsonObject, valueAt, withValue } from '../../model/edits/tree.js';
import { Fault } from '../../model/fault.js';
import { isOlder, type Version } from '../../model/versions/version.js';
import { script } from '../../remote/host/script.js';
import { CORE_DNS } from '../../remote/kubernetes/kubernetes.js';
import { dnsRollout } from '../cluster/verify.js';
import { compareNode, readClusterObjects } from '../preflight/drift.js';
import type { Cluster } from '../runtime/cluster.js';
import { MINUTE, type Step } from '../runtime/step.js';
import { readKeptRecord } from './keep.js';

/**
 * Upgrades the add-ons that kubeadm was told to skip. As with kubeadm, that happens once the last API server has moved.
 * CoreDNS goes first: while a node's kube-proxy restarts, it would not learn of the new DNS pods.
 */
export async function upgradeSkippedAddons(step: Step, node: NodeRef, hopVersion: Version): Promise<void> {
  const { cluster, log } = step;
  const { inPlace = [], proxyDeferred, kept } = await readKeptRecord(cluster, node);
  if (inPlace.length === 0 && !proxyDeferred) return;
  for (const each of cluster.controlPlanes) {
    const status = await cluster.apiStatus(each);
    if (!status.ok) throw Fault.from(status.fault);
    if (isOlder(status.value.version, hopVersion)) return;
  }

  // Each object gets the release's changes in one write, so it is never without its edits.
  const upgradeInPlace = async (addon: keyof Addons): Promise<void> => {
    const objects = await readClusterObjects(cluster);
    const { addonDrifts, ahead } = await compareNode(cluster, node, objects, { [addon]: objects.addons[addon].image });
    const dnsEdits = kept.find(({ target }) => target === 'corednsdeployment')?.edits ?? [];
    await writeAddons(cluster, (await ahead([hopVersion])).flatMap(addonObjects), addonDrifts, dnsEdits);
    log.line(`Upgraded ${ADDON_NAMES[addon]} in place, with its edits.`);
  };
  if (inPlace.includes('coreDns')) await upgradeInPlace('coreDns');
  if (!proxyDeferred && !inPlace.includes('kubeProxy')) return;
  // The hop's last step holds the run at a rollout that never ends.
  await step.waitAtMost('CoreDNS to roll out', 2 * MINUTE, async () => dnsRollout(await cluster.api.get(CORE_DNS)));
  if (proxyDeferred) await step.runJob(node, 'Upgrading kube-proxy', () => script('kubeadm-proxy'), 'kube-proxy');
  else await upgradeInPlace('kubeProxy');
}

/** Writes a release's objects over the live ones, with their edits. The ConfigMaps stay. */
export async function writeAddons(
  { api }: Cluster,
  objects: readonly { object: JsonObject }[],
  drifts: readonly AddonDrift[],
  dnsEdits: readonly Edit[],
): Promise<void> {
  const writes = objects.map(({ object }) => object).filter(({ kind }) => kind !== 'ConfigMap');
  // The workloads go last, since their new pods may need a new permission.
  const isWorkload = ({ apiVersion }: JsonObject): number => Number(apiVersion === 'apps/v1');
  for (const next of writes.sort((a, b) => isWorkload(a) - isWorkload(b))) {
    const drift = drifts.find(({ declared }) => pathOf(declared) === pathOf(next));
    if (drift && drift.live === undefined) continue;
    await api.put(pathOf(next), (found) => {
      const live = (found ?? next) as JsonObject;
      if (next.kind !== 'Deployment')
        return (drift ? upgradedObject({ ...drift, live }, next) : live) as KubernetesObject;
      const edited = withEdits('corednsdeployment', next, dnsEdits);
      return withValue(edited, ['spec', 'replicas'], valueAt(live, ['spec', 'replicas'])) as KubernetesObject;
    });
  }
}
