import { dump, load } from 'js-yaml';
import { expect } from 'vitest';
import { until } from './operator.js';
import { kubectlJson } from './scenario.js';

/** The tools of a scenario that makes faults, and asks `plan` about them. */
export function planCases(scene) {
  const sh = (node, script) => scene.cluster.sh(node, script);
  const kubectl = (line) => scene.cluster.kubectl(line.split(' '));
  const create = (...items) =>
    scene.cluster.kubectl(['create', '-f', '-'], { stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });

  /** A line for each finding but the mere notes. */
  async function plan(to = '1.32.3') {
    const { stdout, stderr, code } = await scene.operator.run('plan', '--to', to, '-o', 'json');
    const findings = JSON.parse(stdout).clusters?.[0].findings;
    expect(findings, stdout + stderr).toBeDefined();
    expect(code).toBe(findings.some(({ blocking }) => blocking) ? 3 : 0);
    return findings
      .filter(({ severity }) => severity !== 'info')
      .map(({ severity, check, nodes, message }) => `${severity} ${check} [${nodes}] ${message}`);
  }

  async function expectFindings(to, ...patterns) {
    const lines = await plan(to);
    for (const pattern of patterns) expect.soft(lines, lines.join('\n')).toContainEqual(expect.stringMatching(pattern));
    return lines;
  }

  /** A pod that is slow to be Ready again makes a true warning for a moment. */
  const expectClear = (to) =>
    until(
      'a plan with no finding',
      async () => {
        expect((await plan(to)).join('\n')).toBe('');
        return true;
      },
      3,
    );

  /** Changes files on a node, and returns the way to put them back. */
  async function tamper(node, paths, script) {
    await sh(node, `tar -cPf /root/before.tar ${paths}; ${script}`);
    return (more = '') => sh(node, `tar -xPf /root/before.tar; rm /root/before.tar; ${more}`);
  }

  async function editConfigMap(name, key, change) {
    const before = (await kubectlJson(scene.cluster, '-n', 'kube-system', 'get', 'configmap', name)).data[key];
    const write = (text) =>
      scene.cluster.kubectl([
        '-n',
        'kube-system',
        'patch',
        'configmap',
        name,
        '-p',
        JSON.stringify({ data: { [key]: text } }),
      ]);
    const document = load(before);
    change(document);
    await write(dump(document));
    return () => write(before);
  }
  const editKubeadm = (change) => editConfigMap('kubeadm-config', 'ClusterConfiguration', change);

  const etcd = async (path, body) =>
    JSON.parse(
      await sh(
        'cp1',
        `cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert peer.crt --key peer.key https://127.0.0.1:2379/v3/${path} -d '${JSON.stringify(body)}'`,
      ),
    );

  return { sh, kubectl, create, plan, expectFindings, expectClear, tamper, editConfigMap, editKubeadm, etcd };
}
