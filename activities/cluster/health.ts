import { apiServerTrouble, etcdTrouble } from '../../model/cluster/health.js';
import { isControlPlane, type NodeRef } from '../../model/cluster/node.js';
import { COMPONENTS, type Component, KUBERNETES_COMPONENTS } from '../../model/cluster/static-pod.js';
import { Fault } from '../../model/fault.js';
import type { Version } from '../../model/versions/version.js';
import { ContainerRuntime } from '../../remote/host/cri.js';
import { gatherEvidence } from '../../remote/host/evidence.js';
import { readKubeletService, readManifests } from '../../remote/host/facts.js';
import type { Cluster } from '../runtime/cluster.js';
import { MINUTE, type Step } from '../runtime/step.js';

// An API server that has just started can answer once and then fall over.
const STEADY_ANSWERS = 3;
const CRASHES_TO_GIVE_UP = 3;

/** The first of these control planes whose etcd member or API server is not healthy, and why. */
export async function controlPlaneTrouble(cluster: Cluster, nodes: readonly NodeRef[]): Promise<string | undefined> {
  const troubles = await Promise.all(
    nodes.map(async (node) => {
      const [etcd, apiServer] = await Promise.all([cluster.etcdStatus(node), cluster.apiStatus(node)]);
      const trouble = etcdTrouble(etcd) ?? apiServerTrouble(apiServer);
      return trouble && `${node.name}: ${trouble}`;
    }),
  );
  return troubles.find((trouble) => trouble !== undefined);
}

export function waitForControlPlanes(step: Step, nodes: readonly NodeRef[]): Promise<void> {
  const remedy = 'Repair that control plane: taking another down now could cost quorum.';
  const wait = { what: 'every etcd member and API server to be healthy', timeoutMs: 3 * MINUTE, remedy };
  return step.waitFor(wait, () => controlPlaneTrouble(step.cluster, nodes));
}

/** Waits until the node runs the images that its manifests name, and its etcd and API server answer steadily. */
export async function waitForStaticPods(step: Step, node: NodeRef, version?: Version): Promise<void> {
  const { cluster } = step;
  const host = cluster.host(node);
  const manifests = await readManifests(host);
  let suspects: Component[] = [];
  let steady = 0;
  const wait = {
    what: `the control plane on ${node.name}`,
    timeoutMs: 5 * MINUTE,
    remedy: 'The evidence says why it stays down. Correct that and retry, or roll back.',
    evidence: () => gatherEvidence(host, suspects, step.call.scheduledAt),
  };
  const trouble = async (runtime: ContainerRuntime): Promise<string | undefined> => {
    const running = await runtime.running();
    for (const component of manifests.etcd ? COMPONENTS : KUBERNETES_COMPONENTS) {
      const image = manifests[component]?.image ?? '';
      const names = image ? await runtime.imageIdentifiers(image) : [];
      suspects = [component];
      const pod = `kube-system/${component}-${node.name}`;
      if (!running.some((container) => container.pod === pod && container.images.some((id) => names.includes(id)))) {
        return `${component} is not running ${image || 'from a manifest'}.`;
      }
    }
    suspects = manifests.etcd ? ['etcd', 'kube-apiserver'] : ['kube-apiserver'];
    const status = await cluster.apiStatus(node);
    if (status.ok && version && status.value.version !== version)
      return `The API server reports ${status.value.version}.`;
    return apiServerTrouble(status) ?? etcdTrouble(await cluster.etcdStatus(node));
  };
  await cluster.disconnect();
  await step.waitFor(wait, async () => {
    const before = steady;
    steady = 0;
    const found = await ContainerRuntime.with(host, trouble);
    if (found !== undefined) return found;
    steady = before + 1;
    return steady < STEADY_ANSWERS ? 'It has only just come up.' : undefined;
  });
}

/**
 * Waits for the kubelet that was just restarted to report in: by its lease, which may take 10 s, unless its version is
 * enough to tell it from the last. Without the API, that it stays up is all there is to see.
 */
export async function waitForKubelet(
  step: Step,
  node: NodeRef,
  version: Version,
  { apiUp = true, versionIsEnough = false } = {},
): Promise<void> {
  const { api } = step.cluster;
  const host = step.cluster.host(node);
  const remedy = "The kubelet's journal says why. Correct that and retry, or roll the node back.";
  const evidence = () => gatherEvidence(host, [], step.call.scheduledAt);
  let firstHeartbeat: { at?: number } | undefined = versionIsEnough ? { at: Number.NaN } : undefined;
  let steady = 0;
  await step.waitFor({ what: `the kubelet on ${node.name}`, timeoutMs: 5 * MINUTE, remedy, evidence }, async () => {
    const { active, crashes } = await readKubeletService(host);
    if (crashes >= CRASHES_TO_GIVE_UP) {
      const message = `The kubelet ${version} on ${node.name} will not start: it has exited ${crashes} times.`;
      throw new Fault('unhealthy', message, remedy, { evidence: await evidence() });
    }
    steady = active ? steady + 1 : 0;
    if (!active) return 'It is not running.';
    if (!apiUp) return steady < STEADY_ANSWERS ? 'It has only just started.' : undefined;
    const registered = await api.findNode(node.name);
    if (registered === undefined) return 'It has not registered its Node.';
    const { kubeletVersion, ready } = registered;
    if (kubeletVersion !== version) {
      // The new version, when it shows, is news from the new kubelet, so no heartbeat is needed besides. On a control
      // plane it is awaited all the same: the static pods restart a moment later, and must not be judged before that.
      if (!isControlPlane(node)) firstHeartbeat = { at: Number.NaN };
      return `The Node still reports ${kubeletVersion}.`;
    }
    if (!ready) return 'The Node is not Ready.';
    const at = await api.lastHeartbeat(node.name);
    firstHeartbeat ??= { at };
    return at === firstHeartbeat.at ? 'It has not renewed its lease yet.' : undefined;
  });
  step.log.sawVersion(version);
}
