import { type HostFacts, isControlPlane, type NodeFacts } from '../facts.js';
import { blocker, type Check, type Verdict } from '../finding.js';
import { KUBERNETES_COMPONENTS, manifestPath } from '../static-pod.js';
import { listed } from '../text.js';
import { eachHost } from './each-host.js';

const BY_OTHER_MEANS = 'Upgrade this cluster by other means.';

export const supportedSetup: Check = {
  name: 'supported-setup',
  summary: 'The nodes run Linux, systemd and containerd, with Kubernetes from apt and etcd on the control planes.',
  run: ({ nodes, spec }) =>
    eachHost(nodes, (node, host) => {
      const verdicts = [...judgeHost(node, host), ...(isControlPlane(node) ? judgeControlPlane(node, host) : [])];
      if (node.patchesExist !== false) return verdicts;
      const message = `controlPlane.patches names ${spec.controlPlane.patches}, which is no folder on the node.`;
      return [...verdicts, blocker([node], message, 'Put the patches there, or correct the fleet file.')];
    }),
};

function judgeHost(node: NodeFacts, { packages, missingTools, manifests }: HostFacts): Verdict[] {
  const verdicts: Verdict[] = [];
  if (missingTools.length > 0) {
    verdicts.push(blocker([node], `The host lacks ${listed(missingTools)}.`, 'Install what is missing.'));
  }
  if (!isControlPlane(node) && manifests['kube-apiserver']) {
    const remedy = `Label it: kubectl label node ${node.name} node-role.kubernetes.io/control-plane=`;
    verdicts.push(blocker([node], 'The node has an API server, but not the label of a control plane.', remedy));
  }
  if (packages?.installed.kubeadm === undefined || packages.installed.kubelet === undefined) {
    const message = 'kubeadm and the kubelet were not installed with apt, the only package source that kubeferry has.';
    verdicts.push(blocker([node], message, BY_OTHER_MEANS));
  }
  return verdicts;
}

function judgeControlPlane(node: NodeFacts, { manifests }: HostFacts): Verdict[] {
  const verdicts = KUBERNETES_COMPONENTS.filter((component) => !manifests[component]).map((component) =>
    blocker(
      [node],
      `${manifestPath(component)} is missing.`,
      'Put it back. kubeadm keeps copies in /etc/kubernetes/tmp.',
    ),
  );
  if (!manifests.etcd) {
    const message = `${manifestPath('etcd')} is missing, and kubeferry cannot back up an external etcd.`;
    verdicts.push(blocker([node], message, `If etcd should run here, put the manifest back. ${BY_OTHER_MEANS}`));
  }
  if (!node.runtime.startsWith('containerd:')) {
    const message = `The runtime is ${node.runtime}, and kubeferry needs containerd to restore a snapshot.`;
    verdicts.push(blocker([node], message, BY_OTHER_MEANS));
  }
  return verdicts;
}
