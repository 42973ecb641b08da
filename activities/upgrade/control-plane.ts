import type { ClusterConfiguration } from '../../model/cluster/configuration.js';
import { etcdChange, etcdIdentity } from '../../model/cluster/health.js';
import type { NodeRef } from '../../model/cluster/node.js';
import { COMPONENTS, KUBERNETES_COMPONENTS } from '../../model/cluster/static-pod.js';
import { Fault, known } from '../../model/fault.js';
import type { EntryOf } from '../../model/recovery/journal.js';
import { imageVersion } from '../../model/versions/version.js';
import { gatherEvidence } from '../../remote/host/evidence.js';
import { inspectEtcdDataDir, readManifests } from '../../remote/host/facts.js';
import { upgradeScript } from '../../remote/kubeadm/kubeadm.js';
import { controlPlaneTrouble, waitForControlPlanes, waitForStaticPods } from '../cluster/health.js';
import { MINUTE, type Step } from '../runtime/step.js';
import { upgradeSkippedAddons } from './addons.js';
import { handOverLeadership, restartVariables } from './before-restart.js';
import { applyFixes } from './fixes.js';
import { recordInForce } from './in-force.js';
import { keepCustomisations, verifyCustomisations } from './keep.js';

export interface ControlPlaneInput {
  node: NodeRef;
  hopVersion: string;
  command: 'apply' | 'node';
  /** Where staging found CoreDNS, if that is not where kubeadm looks. */
  coreDnsRepository?: string;
}

type Before = Pick<EntryOf<'control-plane'>, 'etcd' | 'etcdDataDir'>;

/** Has kubeadm replace one control plane's static pods, and then looks at what it really did. */
export async function upgradeControlPlane(step: Step, input: ControlPlaneInput): Promise<void> {
  const { node, hopVersion, command } = input;
  try {
    await step.runJob(node, `kubeadm upgrade ${command}`, () => prepare(step, input));
  } catch (error) {
    throw error instanceof Fault && error.info.code === 'command' ? await withEvidence(step, node, error) : error;
  }
  await waitForStaticPods(step, node, hopVersion);
  await verify(step, node, hopVersion);
  await upgradeSkippedAddons(step, node, hopVersion);
  await verifyCustomisations(step, node);
}

async function prepare(
  step: Step,
  { node, hopVersion, command, coreDnsRepository }: ControlPlaneInput,
): Promise<string> {
  const { cluster, records } = step;
  const begun = await records.entry('control-plane', hopVersion, node.name);
  // After an interruption the node may be what is unhealthy, and kubeadm what mends it. It gets time to come up first.
  if (begun) await step.waitAtMost(`${node.name} to come up`, 2 * MINUTE, () => controlPlaneTrouble(cluster, [node]));
  await waitForControlPlanes(
    step,
    cluster.controlPlanes.filter(({ name }) => !begun || name !== node.name),
  );

  await recordInForce(step, 'control-plane', { node, hopVersion });
  const now = await lookAtEtcd(step, node, await cluster.api.configuration(), begun);
  await records.record({ kind: 'control-plane', hop: hopVersion, node, ...now });
  // After that entry, every way back from this hop puts back kubeadm's ConfigMap, and so undoes the fixes.
  if (command === 'apply') await applyFixes(step, hopVersion, coreDnsRepository);
  const { addons, configuration, swap, ...kept } = await keepCustomisations(step, node, hopVersion);
  const controlPlane = { addons, etcdDataDir: now.etcdDataDir, configuredEtcdDataDir: configuration.etcdDataDir };
  const upgrade = { version: hopVersion, command, ...kept, controlPlane };
  await handOverLeadership(step, node);
  if (swap === undefined) return upgradeScript(upgrade);
  if (begun && !(await maySwapAgain(step, node, hopVersion))) {
    step.log.line('An earlier try has begun here, so kubeadm restarts what is left, one pod at a time.');
    return upgradeScript(upgrade);
  }
  return upgradeScript({ ...upgrade, swap, restart: await restartVariables(step, node) });
}

/**
 * A swap starts only from a node that is whole and healthy, which it can then put back. After a failure that needed an
 * operator, the swap itself may be the cause.
 */
async function maySwapAgain({ cluster, call }: Step, node: NodeRef, hopVersion: string): Promise<boolean> {
  if (call.attempt > 1 || (await controlPlaneTrouble(cluster, [node])) !== undefined) return false;
  const manifests = await readManifests(cluster.host(node));
  return KUBERNETES_COMPONENTS.every((name) => (imageVersion(manifests[name]?.image) ?? hopVersion) !== hopVersion);
}

/** Finds the data directory anew before each run of kubeadm, unless an earlier run left the manifest missing. */
async function lookAtEtcd(
  { cluster }: Step,
  node: NodeRef,
  { etcdDataDir: configured, externalEtcd }: ClusterConfiguration,
  begun: Before | undefined,
): Promise<Before> {
  const identity = async () => begun?.etcd ?? etcdIdentity(await (await cluster.etcd(node)).status());
  if (externalEtcd) return { etcd: await identity() };
  const host = cluster.host(node);
  const manifest = (await readManifests(host)).etcd;
  if (manifest === undefined && begun) return begun;
  const dataDir = manifest && (await inspectEtcdDataDir(host, manifest, configured));
  if (!dataDir?.holdsData || dataDir.inUse === false) {
    const message = `The etcd manifest on ${node.name} does not name the directory that holds etcd's data.`;
    throw new Fault('etcd', message, 'Do not restart etcd. Find its real data, and make the manifest point at it.');
  }
  return { etcdDataDir: dataDir.path, etcd: await identity() };
}

async function verify({ cluster, records, log }: Step, node: NodeRef, hopVersion: string): Promise<void> {
  const failed = (what: string, remedy: string): Fault =>
    new Fault('verification', `kubeadm reported success on ${node.name}, but ${what}.`, remedy);
  const host = cluster.host(node);
  const manifests = await readManifests(host);
  const stale = KUBERNETES_COMPONENTS.find(
    (component) => (imageVersion(manifests[component]?.image) ?? hopVersion) !== hopVersion,
  );
  if (stale) throw failed(`${stale} still has the image ${manifests[stale]?.image}`, 'Check for a patch that pins it.');

  const before = await records.entry('control-plane', hopVersion, node.name);
  if (before === undefined) throw failed('there is nothing to compare etcd with', 'Retry.');
  const after = etcdIdentity(await (await cluster.etcd(node)).status());
  if (before.etcdDataDir === undefined) {
    const change = manifests.etcd ? 'the node runs an etcd of its own' : etcdChange(before.etcd, after);
    if (change) throw failed(`its etcd is not the external one that it had: ${change}`, 'Do not retry. Roll back.');
    return log.line(`The API server reports ${hopVersion}, on the same external etcd, at revision ${after.revision}.`);
  }
  if (manifests.etcd === undefined) throw failed('its etcd manifest is gone', 'Retry.');
  const dataDir = await inspectEtcdDataDir(host, manifests.etcd, before.etcdDataDir);
  const moved = dataDir.configured === 'same' || dataDir.configured === 'link' ? undefined : `it uses ${dataDir.path}`;
  const change = etcdChange(before.etcd, after) ?? moved;
  if (change) {
    const remedy = `Do not retry. Its data was in ${before.etcdDataDir}: point the manifest back there, or roll back.`;
    throw failed(`etcd is not on the data that it had: ${change}`, remedy);
  }
  log.line(
    `The API server reports ${hopVersion}. etcd is the same member, on ${dataDir.path}, at revision ${after.revision}.`,
  );
}

/** Adds the log of the component that kubeadm last spoke of, where kubeadm got as far as that. */
async function withEvidence({ cluster, call }: Step, node: NodeRef, { info }: Fault): Promise<Fault> {
  if (info.passing) return Fault.from(info);
  const said = info.evidence.map(({ text }) => text).join('\n');
  const last = COMPONENTS.filter((name) => said.includes(name)).sort(
    (a, b) => said.lastIndexOf(b) - said.lastIndexOf(a),
  );
  const down = known(await cluster.apiStatus(node)) === undefined ? (['kube-apiserver'] as const) : [];
  const suspects = [
    ...new Set([...(/static ?pod|manifest|rolled|rolling/i.test(said) ? last.slice(0, 1) : []), ...down]),
  ];
  const evidence = suspects.length > 0 ? await gatherEvidence(cluster.host(node), suspects, call.scheduledAt) : [];
  return Fault.from({ ...info, evidence: [...info.evidence, ...evidence] });
}
