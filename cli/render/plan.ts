import { imageTag } from '../../model/cluster/images.js';
import { roughly } from '../../model/duration.js';
import { secondsOfPlan } from '../../model/plan/estimate.js';
import { blockersOf, type ClusterPlan, type Plan, type PlannedHop } from '../../model/plan/plan.js';
import type { PlannedSettings } from '../../model/plan/settings.js';
import { APPROVALS, type Wave } from '../../model/rollout/waves.js';
import { openingAt } from '../../model/rollout/windows.js';
import { count, listed } from '../../model/text.js';
import { renderFinding } from './finding.js';
import { oneLine, table, timestamp } from './layout.js';
import type { Palette } from './palette.js';

export function renderPlan(plan: Plan, palette: Palette): string {
  const blockers = plan.clusters.flatMap(blockersOf).length;
  const due = plan.clusters.filter(({ hops }) => hops.length > 0).length;
  const verdict =
    blockers > 0
      ? palette.red(`Blocked by ${count(blockers, 'finding')}. Nothing has been changed.`)
      : due > 0
        ? palette.green(`Ready to upgrade ${count(due, 'cluster')}.`)
        : 'Nothing to upgrade.';
  const waves = plan.waves.flatMap((wave) => [
    ...renderWave(wave, palette),
    ...plan.clusters
      .filter(({ name }) => wave.clusters.includes(name))
      .flatMap((cluster) => [...renderCluster(cluster, palette), '']),
  ]);
  return [...waves, ...(blockers === 0 && due > 1 ? renderTotal(plan) : []), verdict].join('\n');
}

function renderTotal(plan: Plan): string[] {
  const seconds = secondsOfPlan(plan);
  return seconds === undefined ? [] : [`About ${roughly(seconds)} in all.`];
}

function renderEstimate({ estimate }: ClusterPlan): string[] {
  if (estimate === undefined) return [];
  const { seconds, basedOn } = estimate;
  const source =
    basedOn === null
      ? '. That is a guess: the store has no earlier upgrade of this cluster'
      : `, going by the run ${basedOn}`;
  return ['', `  ${oneLine(`About ${roughly(seconds)}${source}.`)}`];
}

function renderWave({ name, approval, maxConcurrent, soak }: Wave, palette: Palette): string[] {
  if (name === null) return [];
  const terms = [
    approval && `needs ${APPROVALS[approval]}`,
    `${count(maxConcurrent, 'cluster')} at a time`,
    soak && `then soaks for ${soak}`,
  ];
  return [oneLine(`── wave ${name}: ${terms.filter(Boolean).join(', ')}`), ''].map(
    (line) => line && palette.bold(line),
  );
}

/** When the cluster may be changed, and what is asked and run on the way. */
function renderSettings(settings: PlannedSettings): string[] {
  const { windows, freezes, gates, hooks } = settings;
  const opening = openingAt(settings, Date.now());
  const until = opening.until === undefined ? '' : ` until ${timestamp(new Date(opening.until).toISOString())}`;
  const rows = [
    ...(windows.length + freezes.length > 0
      ? [['window', `${opening.open ? 'open' : opening.cause === 'freeze' ? 'frozen' : 'closed'}${until}`]]
      : []),
    ...(gates.length > 0
      ? [
          [
            'gates',
            listed(
              gates.map(({ name }) => name),
              20,
            ),
          ],
        ]
      : []),
    ...Object.entries(hooks).flatMap(([point, list]) =>
      list.map(({ name, run, runOn, reboot }) => [
        point,
        `${name} (${run.sha256.slice(0, 12)}), on the ${runOn}${reboot ? ', then a reboot' : ''}`,
      ]),
    ),
  ];
  return rows.length > 0
    ? [
        '',
        ...table(
          rows.map((row) => row.map(oneLine)),
          '  ',
        ),
      ]
    : [];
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
    ...(hops.length > 0
      ? [...renderSettings(cluster.settings), '', '  First, on every node: download packages and images.']
      : []),
    ...hops.flatMap((hop, index) => [
      '',
      ...renderHop(hop, hops.length > 1 ? `Hop ${index + 1}: ` : '', nodes.length > 1, palette),
    ]),
    ...renderEstimate(cluster),
    ...findings.flatMap((finding) => ['', ...renderFinding(finding, name, palette)]),
  ];
}

function renderHop(hop: PlannedHop, label: string, drains: boolean, palette: Palette): string[] {
  const kubelet = drains ? 'drain, new kubelet, uncordon' : 'new kubelet';
  const { image = '', members = [], accepted } = hop.etcdPatch ?? {};
  const phases: [string, string[], string][] = [
    [
      'etcd',
      members,
      oneLine(`to ${imageTag(image)} first, the leader last${accepted ? '' : '; only with --fix etcd-version'}`),
    ],
    [
      'control planes',
      hop.controlPlanes,
      hop.strategy === 'single-restart' ? 'single restart, then kubeadm upgrade' : 'kubeadm upgrade',
    ],
    ['their kubelets', hop.kubelets, kubelet],
    ['worker nodes', hop.configOnly, 'kubeadm and configuration only'],
    ...hop.stretches.map(({ group, domain, nodes, maxUnavailable, soak }): [string, string[], string] => [
      oneLine([group ? `group ${group}` : 'worker nodes', domain && `in ${domain}`].filter(Boolean).join(' ')),
      nodes,
      [kubelet, maxUnavailable > 1 && `up to ${maxUnavailable} at once`, soak && `then soak ${oneLine(soak)}`]
        .filter(Boolean)
        .join('; '),
    ]),
  ];
  const rows = [
    ['back up', 'etcd, node files', palette.dim('verified, and restored on trial')],
    ...phases
      .filter(([, names]) => names.length > 0)
      .map(([what, names, how]) => [what, oneLine(listed(names, 6)), palette.dim(how)]),
  ];
  const title = hop.from === hop.to ? `finish ${hop.to}` : `${hop.from} → ${hop.to}`;
  return [
    `  ${label}${title}${hop.stretches.some(({ maxUnavailable }) => maxUnavailable > 1) ? '' : ', one node at a time'}`,
    ...table(
      rows.map((row, index) => [`${index + 1}.`, ...row]),
      '    ',
    ),
  ];
}
