import { dump } from 'js-yaml';
import { configurationBackAt } from '../../model/cluster/configuration.js';
import { etcdChange, etcdIdentity } from '../../model/cluster/health.js';
import type { NodeRef } from '../../model/cluster/node.js';
import { KUBERNETES_COMPONENTS } from '../../model/cluster/static-pod.js';
import { editNames } from '../../model/edits/describe.js';
import { type Conflict, type Documents, findConflicts, nameOf, type Rendering } from '../../model/edits/drift.js';
import { manifestsWithEdits } from '../../model/edits/patches.js';
import { Fault } from '../../model/fault.js';
import { imageVersion, type Version } from '../../model/versions/version.js';
import { gatherEvidence } from '../../remote/host/evidence.js';
import { readManifests } from '../../remote/host/facts.js';
import { script } from '../../remote/host/script.js';
import { configMapPath } from '../../remote/kubernetes/kubernetes.js';
import { waitForControlPlanes, waitForStaticPods } from '../cluster/health.js';
import { type ClusterObjects, compareNode, readClusterObjects } from '../preflight/drift.js';
import type { Cluster } from '../runtime/cluster.js';
import type { Step } from '../runtime/step.js';
import { restartVariables } from '../upgrade/before-restart.js';
import { pullAgain } from '../upgrade/prepull.js';

/** `hopVersion` is the version that the cluster goes back from. */
export interface GoingBack {
  hopVersion: Version;
  to: Version;
}

/** From here on, only a downgrade or a restore finishes the way back: the saved files are older than the cluster's. */
export async function beginDowngrade(
  step: Step,
  { hopVersion, backup }: { hopVersion: Version; backup: string },
): Promise<void> {
  const { undoes, run } = step.request;
  if (undoes) await step.recordsOf(undoes.token).record({ kind: 'downgrade', hop: hopVersion, by: run, backup });
}

/** What the older kubeadm writes from today's configuration and patches, with today's hand edits. etcd's is left out. */
export async function olderManifests(
  cluster: Cluster,
  node: NodeRef,
  objects: ClusterObjects,
  to: Version,
): Promise<{ live: Documents; older: Documents; conflicts: Conflict[] }> {
  const { files, drifts, ahead } = await compareNode(cluster, node, objects, {});
  const [rendering] = (await ahead([to])) as [Rendering];
  const { etcd: _etcd, ...older } = manifestsWithEdits(drifts, rendering);
  const conflicts = findConflicts(drifts, [rendering]).filter(({ target }) => target !== 'etcd');
  return { live: files.live, older, conflicts };
}

/** Swaps one control plane's three Kubernetes components. Its etcd member, its certificates and its other files stay. */
export async function downgradeControlPlane(step: Step, input: GoingBack & { node: NodeRef }): Promise<void> {
  const { cluster, records, call } = step;
  const { node, hopVersion, to } = input;
  const identity = async () => etcdIdentity(await (await cluster.etcd(node)).status());
  const manifests = await readManifests(cluster.host(node));
  const isBack = KUBERNETES_COMPONENTS.every((name) => imageVersion(manifests[name]?.image) === to);
  if (!isBack || (await step.hasStartedJob(node, 'swap'))) {
    const prepare = async (): Promise<string> => {
      await waitForControlPlanes(step, cluster.controlPlanes);
      await records.record({ kind: 'control-plane', hop: hopVersion, node, etcd: await identity() });
      return swapScript(step, input);
    };
    await step.runJob(node, 'Swapping the manifests', prepare, 'swap').catch(async (error: unknown) => {
      if (!(error instanceof Fault) || error.info.code !== 'command' || error.info.passing) throw error;
      const logs = await gatherEvidence(cluster.host(node), KUBERNETES_COMPONENTS, call.scheduledAt);
      throw Fault.from({ ...error.info, evidence: [...error.info.evidence, ...logs] });
    });
  }
  await waitForStaticPods(step, node, to);

  const before = await records.entry('control-plane', hopVersion, node.name);
  const change = before && etcdChange(before.etcd, await identity());
  if (change)
    throw new Fault('verification', `etcd on ${node.name} is not on the data that it had: ${change}.`, 'Abort.');
  step.log.line(`The API server reports ${to}, on the same data.`);
}

async function swapScript(step: Step, { node, to }: GoingBack & { node: NodeRef }): Promise<string> {
  const { cluster, log } = step;
  const host = cluster.host(node);
  await pullAgain(step, node);
  const { older, conflicts } = await olderManifests(cluster, node, await readClusterObjects(cluster), to);
  const [first] = conflicts;
  if (first && !cluster.spec.ignore.some(({ check }) => check === 'downgrade-settings')) {
    const message = `On ${node.name}, ${nameOf(first.target)} now has an edit that cannot be carried back: ${editNames([first.edit])}.`;
    throw new Fault('verification', message, 'Undo the edit, and retry.');
  }
  for (const { target, edit } of conflicts) log.line(`Giving up in ${nameOf(target)}: ${editNames([edit])}.`);
  const flags = (await readManifests(host))['kube-apiserver']?.flags;
  return script('swap-manifests', {
    COMPONENTS: KUBERNETES_COMPONENTS,
    TEXTS: KUBERNETES_COMPONENTS.map((component) => dump(older[component], { lineWidth: -1 })),
    NODE: node.name,
    ADDRESS: flags?.['advertise-address'] ?? '127.0.0.1',
    PORT: flags?.['secure-port'] ?? '6443',
    ...(await restartVariables(step, node)),
  });
}

/** kubeadm's ConfigMap keeps its settings, and names the older release. */
export async function downgradeConfiguration({ cluster: { api }, log }: Step, { to }: GoingBack): Promise<void> {
  const ClusterConfiguration = configurationBackAt(await api.configuration(), to);
  await api.put(configMapPath('kubeadm-config'), (live) => ({
    ...live,
    metadata: { ...live?.metadata },
    data: { ...(live?.data as object), ClusterConfiguration },
  }));
  log.line(`The ConfigMap kubeadm-config says ${to}.`);
}
