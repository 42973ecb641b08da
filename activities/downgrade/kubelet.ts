import { KUBEADM_FLAGS_FILE, KUBELET_CONFIG_FILE } from '../../model/cluster/kubelet.js';
import { isControlPlane } from '../../model/cluster/node.js';
import { type KubeletFiles, kubeletFilesBefore } from '../../model/downgrade/kubelet-files.js';
import { minorOf } from '../../model/versions/version.js';
import { script } from '../../remote/host/script.js';
import { releasesOf } from '../../remote/packages/packages.js';
import { waitForKubelet, waitForStaticPods } from '../cluster/health.js';
import { installPackages } from '../cluster/packages.js';
import { noteRolledBack } from '../rollback/kubelet.js';
import { type NodeGoingBack, savedFilesPath, savedNode, sendSavedFiles } from '../rollback/saved-files.js';
import type { Step } from '../runtime/step.js';
import { keepOldKubelet, startNewKubelet } from '../upgrade/kubelet-restart.js';

const FILES = [KUBELET_CONFIG_FILE, KUBEADM_FLAGS_FILE, '/var/lib/kubelet/instance-config.yaml'];

/** Takes a node's packages back, and restarts its kubelet as an upgrade does. Its settings and credentials stay. */
export async function downgradeKubelet(step: Step, input: NodeGoingBack): Promise<void> {
  const { cluster, records } = step;
  const { node, hopVersion } = input;
  const { saved } = await savedNode(step, input);
  const { kubeletVersion: to, packages, criSocketAnnotation } = saved;
  const { kubeletVersion: running, ready } = await cluster.api.node(node.name);
  const hasRestarted = await step.hasStartedJob(node, 'restart');
  const restarts = hasRestarted || running !== to || !ready;
  await records.record({ kind: 'node', hop: hopVersion, node });
  // A later try of the step attaches to the restart, which may have put the newer kubelet back by now.
  if (!hasRestarted) {
    // etcd's manifest stays as this kubeadm wrote it, and only it can show that nobody has edited that.
    if (isControlPlane(node))
      await step.runJob(node, 'Keeping the newer kubeadm', () => script('kubeadm-keep'), 'keep');
    if (restarts && isControlPlane(node)) await keepOldKubelet(step, node, to);
    await step.runJob(node, "Rewriting the kubelet's files", () => filesScript(step, input), 'files');
    await installPackages(step, node, releasesOf(packages.installed), packages.source?.minor);
  }
  if (criSocketAnnotation) await cluster.api.setCriSocketAnnotation(node.name, criSocketAnnotation);
  if (restarts) {
    const stopsPods =
      isControlPlane(node) && minorOf(to) !== minorOf(running) && packages.installed.kubectl !== undefined;
    await startNewKubelet(step, node, to, stopsPods);
  } else {
    await waitForKubelet(step, node, to);
    if (isControlPlane(node)) await waitForStaticPods(step, node);
  }
  await noteRolledBack(step, saved);
}

async function filesScript(step: Step, input: NodeGoingBack): Promise<string> {
  const place = await sendSavedFiles(step, input);
  const read = async (paths: string[]): Promise<KubeletFiles> => {
    const [config, flags, instance] = await step.cluster.host(input.node).readFiles(paths);
    return { config, flags, instance };
  };
  const [live, saved] = [await read(FILES), await read(FILES.map((path) => savedFilesPath(step, input.backup, path)))];
  const { config = '', flags = '', instance = '' } = kubeletFilesBefore(input.hopVersion, live, saved);
  // The flags come first: should the node reboot in between, its kubelet still finds the runtime.
  const [configPath = '', flagsPath = '', instancePath = ''] = FILES;
  return script('rewrite-files', {
    ...place,
    PATHS: [flagsPath, configPath, instancePath],
    TEXTS: [flags, config, instance],
  });
}
