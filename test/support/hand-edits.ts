import { dump, load } from 'js-yaml';
import { until } from './operator.js';
import { kubectlJson } from './scenario.js';

export const KUBELET_CONFIG = '/var/lib/kubelet/config.yaml';

export function manifest(component) {
  return `/etc/kubernetes/manifests/${component}.yaml`;
}

export async function readYaml(cluster, node, path) {
  return load(await cluster.sh(node, `cat ${path}`));
}

/** Changes a YAML file as an editor would, with no half-written file for the kubelet to see. */
export async function editYaml(cluster, node, path, change) {
  const document = await readYaml(cluster, node, path);
  change(document);
  await cluster.exec(node, ['sh', '-ec', 'cat >/etc/edited; cat /etc/edited >"$0"', path], { stdin: dump(document) });
}

export async function readConfiguration(cluster) {
  const { data } = await kubectlJson(cluster, '-n', 'kube-system', 'get', 'configmap', 'kubeadm-config');
  return load(data.ClusterConfiguration);
}

export function inKubeSystem(cluster, ...args) {
  return until(`kubectl ${args[0]}`, () => cluster.kubectl(['-n', 'kube-system', ...args]), 3);
}

export async function editConfiguration(cluster, change) {
  const configuration = await readConfiguration(cluster);
  change(configuration);
  const patch = JSON.stringify({ data: { ClusterConfiguration: dump(configuration) } });
  await inKubeSystem(cluster, 'patch', 'configmap', 'kubeadm-config', '-p', patch);
}

export async function coreDnsContainer(cluster) {
  return (await kubectlJson(cluster, '-n', 'kube-system', 'get', 'deployment', 'coredns')).spec.template.spec
    .containers[0];
}

/** A plan's findings, by check. It is asked for again while a restart that the test caused is under way. */
export function findingsOf(operator, ...args) {
  return until('a plan of a healthy cluster', async () => {
    const { code, stdout } = await operator.run('plan', ...args, '-o', 'json');
    const { findings } = JSON.parse(stdout).clusters[0];
    const unwell = findings.find(({ check, blocking }) => blocking && /^access$|-health$/.test(check));
    if (unwell) throw new Error(unwell.message);
    return { code, all: findings, of: (name) => findings.filter(({ check }) => check === name) };
  });
}
