import { type Addons, managedAddons } from '../../model/cluster/addons.js';
import type { ClusterConfiguration } from '../../model/cluster/configuration.js';
import type { KubernetesObject } from '../../model/cluster/kubernetes-object.js';
import { isControlPlane, type NodeRef } from '../../model/cluster/node.js';
import { addonObjects, isEdited } from '../../model/edits/addon-drift.js';
import { pathOf, titleOf } from '../../model/edits/api-object.js';
import { editNames } from '../../model/edits/describe.js';
import {
  type Conflict,
  type Drift,
  findConflicts,
  guardedEdits,
  nameOf,
  type Rendering,
  releaseChanges,
} from '../../model/edits/drift.js';
import { type Kept, lostEdits, patchesFor } from '../../model/edits/patches.js';
import { Fault } from '../../model/fault.js';
import { announce, announceEdit } from '../../model/in-force/announce.js';
import { objectSettings } from '../../model/in-force/settings.js';
import { type ClusterPlan, preflightWaivers, wasIgnored } from '../../model/plan/plan.js';
import { usesSingleRestart } from '../../model/plan/restart.js';
import { SKIP_PHASES_SINCE } from '../../model/versions/releases.js';
import { minorOf, type Version } from '../../model/versions/version.js';
import { KubeadmFiles } from '../../remote/kubeadm/files.js';
import type { KubeadmUpgrade } from '../../remote/kubeadm/kubeadm.js';
import { imageOf } from '../../remote/kubernetes/kubernetes.js';
import { type Comparison, compareNode, readClusterObjects } from '../preflight/drift.js';
import type { Cluster } from '../runtime/cluster.js';
import type { Step } from '../runtime/step.js';
import { imagesWaiver } from './prepull.js';

/** What a run of kubeadm must leave as it found it. */
interface KeptRecord {
  kept: Kept[];
  removed: (keyof Addons)[];
  /** The add-ons that kubeadm was told to leave to us, since it would drop their edits. */
  inPlace?: (keyof Addons)[];
  /** kubeadm was told to skip kube-proxy for now, since it would roll that out together with a new CoreDNS. */
  proxyDeferred?: boolean;
}

interface Keeping extends Pick<KubeadmUpgrade, 'patches' | 'kept' | 'waived' | 'swap'> {
  /** Those that kubeadm is to upgrade. */
  addons: Addons;
  configuration: ClusterConfiguration;
}

/**
 * Turns a node's hand edits into patches, anew before each run of kubeadm. Whatever an interrupted run wrote has the
 * edits too, so nothing has to be remembered, and an edit that the operator has taken back meanwhile stays gone.
 */
export async function keepCustomisations(step: Step, node: NodeRef, hopVersion: Version): Promise<Keeping> {
  const { cluster, log } = step;
  const [objects, plan] = await Promise.all([readClusterObjects(cluster), step.records.load('plan')]);
  const coreDnsWaived = wasIgnored(plan, 'coredns-version');
  const controlPlane = isControlPlane(node);
  const managed = controlPlane ? managedAddons(objects.addons, hopVersion, coreDnsWaived) : {};
  const comparison = await compareNode(cluster, node, objects, managed);
  const { files, drifts, addonDrifts, ahead } = comparison;
  const canSkipPhases = minorOf(hopVersion) >= SKIP_PHASES_SINCE;
  const edited = canSkipPhases ? addonDrifts.filter(isEdited) : [];
  const inPlace = [...new Set(edited.map(({ addon }) => addon))];
  const addons: Addons = { ...managed, ...Object.fromEntries(inPlace.map((addon) => [addon, undefined])) };
  const { patches } = cluster.spec.controlPlane;
  if (controlPlane && patches !== undefined && files.patches === undefined)
    throw new Fault('verification', `${patches} is no longer a folder on ${node.name}.`, 'Put the patches back.');

  const next = await ahead([hopVersion]);
  const conflicts = findConflicts(drifts, next);
  for (const drift of drifts) refuseNewTrouble(node, plan, drift, conflicts);
  if (next[0]) await step.inForce.saveRelease({ hopVersion, node: node.name }, announceRelease(comparison, next[0]));
  const kept = drifts
    .map(({ target, edits }) => ({
      target,
      edits: edits.filter((each) => !conflicts.some(({ edit }) => edit === each)),
    }))
    .filter(({ edits }) => edits.length > 0);
  for (const { target, edits } of kept) log.line(`Keeping in ${nameOf(target)}: ${editNames(edits)}.`);
  for (const { target, edit } of conflicts) log.line(`Giving up in ${nameOf(target)}: ${editNames([edit])}.`);

  const removed = (['kubeProxy', 'coreDns'] as const).filter((name) => controlPlane && !objects.addons[name].image);
  const nextDns = imageOf(next[0]?.declared.corednsdeployment as KubernetesObject | undefined);
  const dnsChanges = managed.coreDns !== undefined && nextDns !== managed.coreDns;
  const proxyDeferred = canSkipPhases && dnsChanges && addons.kubeProxy !== undefined;
  const record: KeptRecord = { kept, removed, inPlace, proxyDeferred };
  const foreignCoreDns =
    controlPlane && objects.coreDns !== undefined && (coreDnsWaived || managed.coreDns === undefined);
  const swaps = controlPlane && usesSingleRestart(plan, hopVersion);
  return {
    addons: proxyDeferred ? { coreDns: addons.coreDns } : addons,
    configuration: objects.configuration,
    patches: files.patches,
    swap: swaps ? files.swapFor(hopVersion, objects.configuration) : undefined,
    kept: { patches: patchesFor(kept, next[0]?.declared ?? {}), record: JSON.stringify(record) },
    waived: preflightWaivers(plan, node.name, {
      foreignCoreDns,
      anyLeftAlone: controlPlane && !(addons.kubeProxy && addons.coreDns),
      imagesWaived: imagesWaiver(step, node) !== undefined,
    }),
  };
}

/** What that release of kubeadm changes by itself, in the names of what is in force. */
function announceRelease({ drifts, addonDrifts }: Comparison, next: Rendering): string[] {
  const ofAddons = addonObjects(next).flatMap(({ object }) => {
    const old = addonDrifts.find(({ declared }) => pathOf(declared) === pathOf(object))?.declared;
    if (old === undefined) return object.kind === 'Deployment' ? [] : [announce(titleOf(object))];
    const [was, is] = [objectSettings(old, next.kubeadm), objectSettings(object, next.kubeadm)];
    return Object.keys({ ...was, ...is }).flatMap((name) =>
      was[name] === is[name] ? [] : announce(titleOf(object), name),
    );
  });
  return [
    ...ofAddons,
    ...drifts.flatMap((drift) => releaseChanges(drift, next.declared).map((edit) => announceEdit(drift.target, edit))),
  ];
}

/** The plan would have blocked at these, so they were edited since. */
function refuseNewTrouble(node: NodeRef, plan: ClusterPlan, drift: Drift, conflicts: readonly Conflict[]): void {
  const { target } = drift;
  const givenUp = wasIgnored(plan, 'edit-conflicts', target === 'corednsdeployment' ? undefined : node.name);
  const conflicting = givenUp ? [] : conflicts.filter((each) => each.target === target).map(({ edit }) => edit);
  const edits = [...guardedEdits(drift), ...conflicting];
  if (edits.length === 0) return;
  const message = `On ${node.name}, ${nameOf(target)} now has an edit that cannot be carried over: ${editNames(edits)}.`;
  throw new Fault('verification', message, '`kubeferry plan` says why. Undo the edit, and retry.');
}

/** Looks whether the edits are still there after kubeadm, and the removed add-ons still gone. */
export async function verifyCustomisations({ cluster, log }: Step, node: NodeRef): Promise<void> {
  const failed = (what: string, remedy: string): Fault =>
    new Fault('verification', `kubeadm reported success on ${node.name}, but ${what}.`, remedy);
  const { files, kept, removed } = await readKeptRecord(cluster, node);
  if (kept.length + removed.length === 0) return;

  const { coreDns, addons } = await readClusterObjects(cluster);
  const lost = lostEdits(kept, { ...files.live, corednsdeployment: coreDns });
  if (lost.length > 0) {
    throw failed(
      `hand edits are gone from ${lost.map(({ target, edits }) => `${nameOf(target)} (${editNames(edits)})`).join(' and ')}`,
      'Make them again before you retry, or roll back. /var/lib/kubeferry/kept-edits.json on the node lists them.',
    );
  }
  const back = removed.find((name) => addons[name].image !== undefined);
  if (back) {
    const workload = back === 'kubeProxy' ? 'daemonset/kube-proxy' : 'deployment/coredns';
    throw failed(`${workload} was installed again`, `Run \`kubectl -n kube-system delete ${workload}\`, and retry.`);
  }
  if (kept.length > 0) log.line('The hand edits are still there.');
}

/** What the last run of kubeadm on a node was told to keep. */
export async function readKeptRecord(cluster: Cluster, node: NodeRef): Promise<KeptRecord & { files: KubeadmFiles }> {
  const files = await KubeadmFiles.on(cluster.host(node), node, cluster.spec);
  if (files.keptRecord) return { ...(JSON.parse(files.keptRecord) as KeptRecord), files };
  throw new Fault(
    'verification',
    `kubeadm reported success on ${node.name}, but the record of its hand edits is gone.`,
    'Retry.',
  );
}
