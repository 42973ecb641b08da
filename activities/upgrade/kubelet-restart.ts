import { randomUUID } from 'node:crypto';
import { staticPodPath } from '../../model/cluster/kubelet.js';
import { isControlPlane, type NodeRef } from '../../model/cluster/node.js';
import { COMPONENTS } from '../../model/cluster/static-pod.js';
import { Fault } from '../../model/fault.js';
import type { Version } from '../../model/versions/version.js';
import { gatherEvidence } from '../../remote/host/evidence.js';
import { readHost } from '../../remote/host/facts.js';
import { readKubeletSetup } from '../../remote/host/kubelet-setup.js';
import { script } from '../../remote/host/script.js';
import { NO_RESTART } from '../../remote/host/script-variables.js';
import { drainAgainIfInUse } from '../cluster/drain.js';
import { waitForControlPlanes, waitForKubelet, waitForStaticPods } from '../cluster/health.js';
import { probePod, probeThroughApi } from '../cluster/probe-pod.js';
import type { Step } from '../runtime/step.js';
import { handOverLeadership, restartVariables } from './before-restart.js';

const PACKAGED_KUBELET = '/usr/bin/kubelet';
const REMEDY = 'Correct that on the node or in the ConfigMap kubelet-config, and retry. Or roll the node back.';

/** Before anything of a control plane's kubelet changes, so that the node can go back to it by itself. */
export function keepOldKubelet(step: Step, node: NodeRef, hopVersion: Version): Promise<void> {
  const prepare = async (): Promise<string> => {
    const { packages } = (await readHost(step.cluster.host(node), step.cluster.spec.packages.source)).facts;
    const PROGRAM_PATH = packages.paths?.kubelet ?? PACKAGED_KUBELET;
    return script('kubelet-keep', { KEPT_FOR: `${step.request.token} ${hopVersion}`, PROGRAM_PATH });
  };
  return step.runJob(node, 'Keeping the old kubelet', prepare, 'keep-kubelet');
}

/**
 * Starts the kubelet that was just installed. It is done once the kubelet has reported in, and has started a new pod.
 * With `stopsPods`, the static pods that it would replace are first stopped in order.
 */
export async function startNewKubelet(
  step: Step,
  node: NodeRef,
  hopVersion: Version,
  stopsPods: boolean,
): Promise<void> {
  const host = step.cluster.host(node);
  const folder = staticPodPath(await readKubeletSetup(host));
  const isVersionNews = !isControlPlane(node) && (await step.cluster.api.node(node.name)).kubeletVersion !== hopVersion;
  try {
    const prepare = (): Promise<string> => prepareRestart(step, node, hopVersion, { folder, stopsPods });
    await step.runJob(node, 'Restarting the kubelet', prepare, 'restart');
  } catch (error) {
    if (!(error instanceof Fault) || error.info.code !== 'command' || error.info.passing) throw error;
    const journal = await gatherEvidence(host, [], step.call.scheduledAt);
    throw new Fault('unhealthy', error.message, REMEDY, { evidence: [...journal, ...error.info.evidence] });
  }
  // A request on a connection to the old API server would get no answer until it timed out.
  await step.cluster.disconnect();
  // A control plane's static pods restart after its kubelet has reported, unless they were stopped for it.
  await waitForKubelet(step, node, hopVersion, { versionIsEnough: isVersionNews || stopsPods });
  if (folder === undefined) await probeThroughApi(step, node, { remedy: REMEDY });
  if (isControlPlane(node)) await waitForStaticPods(step, node);
}

/** The drain looked at the node and at the other etcd members, but it and the hooks may have taken long. */
async function prepareRestart(
  step: Step,
  node: NodeRef,
  hopVersion: Version,
  { folder, stopsPods }: { folder: string | undefined; stopsPods: boolean },
): Promise<string> {
  const { cluster } = step;
  const PROBE_ID = randomUUID();
  const [{ facts }, probe] = await Promise.all([
    readHost(cluster.host(node), cluster.spec.packages.source),
    probePod(step, node, 'kubeferry-probe', PROBE_ID),
  ]);
  const { packages, manifests } = facts;
  await drainAgainIfInUse(step, node, hopVersion);
  const others = cluster.controlPlanes.filter(({ name }) => name !== node.name);
  if (isControlPlane(node)) await waitForControlPlanes(step, others);
  if (isControlPlane(node)) await handOverLeadership(step, node);
  const api = manifests['kube-apiserver']?.flags;
  return script('kubelet-start', {
    RELEASE: hopVersion,
    PROGRAM_PATH: packages.paths?.kubelet ?? PACKAGED_KUBELET,
    STATIC_POD_PATH: folder,
    PROBE_ID,
    PROBE: JSON.stringify(probe),
    COMPONENTS: isControlPlane(node) ? COMPONENTS.filter((component) => manifests[component]) : [],
    STOP_STATIC_PODS: stopsPods,
    ...(isControlPlane(node) ? await restartVariables(step, node) : NO_RESTART),
    ADDRESS: api?.['advertise-address'] ?? '127.0.0.1',
    PORT: api?.['secure-port'] ?? '6443',
  });
}
