import type { Finding } from '../../model/finding.js';
import { blockersOf, type ClusterPlan, type Plan, type PlannedHop } from '../../model/plan.js';
import { count, listed } from '../../model/text.js';
import { oneLine, paragraph, table } from './layout.js';
import { type Palette, paint } from './palette.js';

export function renderPlan(plan: Plan, palette: Palette): string {
  const blockers = plan.clusters.flatMap(blockersOf).length;
  const due = plan.clusters.filter(({ hops }) => hops.length > 0).length;
  const verdict =
    blockers > 0
      ? palette.red(`Blocked by ${count(blockers, 'finding')}. Nothing has been changed.`)
      : due > 0
        ? palette.green(`Ready to upgrade ${count(due, 'cluster')}.`)
        : 'Nothing to upgrade.';
  return [...plan.clusters.flatMap((cluster) => [...renderCluster(cluster, palette), '']), verdict].join('\n');
}

function renderCluster(cluster: ClusterPlan, palette: Palette): string[] {
  const { name, current, target, hops, nodes, findings } = cluster;
  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane').length;
  const size =
    nodes.length > 0
      ? `${count(controlPlanes, 'control plane')}, ${count(nodes.length - controlPlanes, 'worker node')}`
      : '';
  const versions =
    hops.length === 0 && current === target ? `already at ${target}` : `${current ?? 'unknown'} → ${target}`;
  return [
    `${palette.bold(name)}  ${versions}  ${palette.dim(size)}`.trimEnd(),
    ...(hops.length > 0 ? ['', '  First, on every node: download packages and images.'] : []),
    ...hops.flatMap((hop, index) => [
      '',
      ...renderHop(hop, hops.length > 1 ? `Hop ${index + 1}: ` : '', nodes.length > 1, palette),
    ]),
    ...findings.flatMap((finding) => ['', ...renderFinding(finding, name, palette)]),
  ];
}

function renderHop(hop: PlannedHop, label: string, drains: boolean, palette: Palette): string[] {
  const kubelet = drains ? 'drain, new kubelet, uncordon' : 'new kubelet';
  const phases: [string, string[], string][] = [
    ['control planes', hop.controlPlanes, 'kubeadm upgrade'],
    ['their kubelets', hop.kubelets, kubelet],
    ['worker nodes', hop.workerNodes, kubelet],
  ];
  const rows = [
    ['back up', 'etcd, node files', palette.dim('verified, and restored on trial')],
    ...phases
      .filter(([, names]) => names.length > 0)
      .map(([what, names, how]) => [what, oneLine(listed(names, 6)), palette.dim(how)]),
  ];
  const title = hop.from === hop.to ? `finish ${hop.to}` : `${hop.from} → ${hop.to}`;
  return [
    `  ${label}${title}, one node at a time`,
    ...table(
      rows.map((row, index) => [`${index + 1}.`, ...row]),
      '    ',
    ),
  ];
}

export function renderFinding(finding: Finding, cluster: string, palette: Palette): string[] {
  const { severity, check, nodes, message, remedy, details = [], waiver, fixing } = finding;
  const where = nodes.length === 0 ? cluster : `${cluster}/${oneLine(listed(nodes))}`;
  const label = waiver === undefined ? paint(palette, severity) : palette.dim(`${severity}, ignored`);
  const advice = [
    remedy === 'Nothing to do.' || fixing ? [] : remedy,
    describeFix(finding) ?? [],
    waiver === undefined ? [] : `Ignored: ${waiver}`,
  ].flat();
  return [
    `  ${label}  ${palette.bold(check)}  ${where}`,
    ...paragraph(message, '    '),
    ...details.map((line) => `      ${oneLine(line)}`),
    ...advice.flatMap((text) => paragraph(text, '    ')),
  ];
}

function describeFix({ check, change, fixing }: Finding): string | undefined {
  if (change === undefined) return undefined;
  const { key, from = 'unset', to, condition } = change;
  const what = `${key} in kubeadm-config from ${from} to ${to}${condition === undefined ? '' : `, if ${condition}`}`;
  return fixing ? `Fix accepted: the upgrade changes ${what}.` : `--fix ${check} changes ${what}.`;
}
