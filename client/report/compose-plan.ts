import { roughly } from '../../model/duration.js';
import type { ClusterSpec } from '../../model/fleet/spec.js';
import type { Move } from '../../model/plan/effects.js';
import { secondsOfPlan } from '../../model/plan/estimate.js';
import { blockersOf, type ClusterPlan, type Plan } from '../../model/plan/plan.js';
import { waysBack } from '../../model/recovery/ways-back.js';
import { APPROVALS } from '../../model/rollout/waves.js';
import { count, listed } from '../../model/text.js';
import type { Latest } from '../../store/latest-records.js';
import { code, facts, findingsSection, heading, paragraph, section, waysBackSection } from './blocks.js';
import { type Block, type Cell, type Document, utc } from './document.js';

export interface PlanSources {
  plan: Plan;
  digest: string;
  actor: string;
  reason?: string;
  /** In the order of the plan's clusters. */
  clusters: { spec?: ClusterSpec; rehearsal?: Latest<'rehearsal'> }[];
}

/** What a change board reads before it agrees. */
export function composePlan({ plan, digest, actor, reason, clusters }: PlanSources): Document {
  const blockers = plan.clusters.flatMap(blockersOf).length;
  const due = plan.clusters.filter(({ hops }) => hops.length > 0).length;
  const total = secondsOfPlan(plan) ?? 0;
  const verdict: Cell =
    blockers > 0
      ? { text: `Blocked by ${count(blockers, 'finding')}`, tone: 'bad' }
      : { text: due > 0 ? `Ready to upgrade ${count(due, 'cluster')}` : 'Nothing to upgrade', tone: 'good' };
  const waves = plan.waves.flatMap(({ name, clusters: names, approval, maxConcurrent, soak = '' }) =>
    name === null ? [] : [[name, names.join(', '), String(maxConcurrent), approval ? APPROVALS[approval] : '', soak]],
  );
  return {
    title: `kubeferry plan for ${listed(
      plan.clusters.map(({ name }) => name),
      3,
    )}`,
    blocks: [
      facts([
        ['Verdict', verdict],
        ['Expected time', total > 0 ? `About ${roughly(total)}, without waits for people, windows and gates` : null],
        ['Planned', `${utc(Date.now())} UTC by ${actor}`],
        ['Reason', reason],
        ['Plan SHA-256', code(digest)],
      ]),
      ...section(2, 'Waves', ['Wave', 'Clusters', 'At a time', 'Needs', 'Soak'], waves),
      ...plan.clusters.flatMap((cluster, index) => clusterBlocks(cluster, clusters[index] ?? {})),
    ],
  };
}

function clusterBlocks(plan: ClusterPlan, { spec, rehearsal }: PlanSources['clusters'][number]): Block[] {
  const { name, current, target, hops, nodes, findings, effects, estimate } = plan;
  const found = findings.length > 0 ? findingsSection('Findings', findings) : [paragraph('The checks had no finding.')];
  if (hops.length === 0)
    return [
      heading(2, `Cluster ${name}`),
      paragraph(`It is at ${current ?? 'an unknown version'}, and no hop is planned.`),
      ...found,
    ];
  const row = (component: string, move: Move | null | undefined, otherwise: string): Cell[] =>
    move
      ? [component, move.from, move.to === move.from ? `${move.to}, unchanged` : move.to]
      : [component, otherwise, ''];
  const etcd = effects?.etcd || spec?.etcd ? 'reached' : 'unreached';
  const open = hops.map(({ from, to, controlPlanes }) => ({ from, to, movedControlPlanes: controlPlanes.length > 0 }));
  const basis = estimate?.basedOn
    ? `going by the run ${estimate.basedOn}`
    : 'a guess, with no earlier upgrade to go by';
  return [
    heading(2, `Cluster ${name}`),
    facts([
      ['Nodes', String(nodes.length)],
      ['Expected time', estimate && `About ${roughly(estimate.seconds)}, ${basis}`],
    ]),
    ...section(
      3,
      'Versions',
      ['Component', 'From', 'To'],
      [
        ['Kubernetes', current ?? '', target],
        row('etcd', effects?.etcd, 'external or unknown'),
        row('CoreDNS', effects?.coreDns, 'absent or unknown'),
      ],
    ),
    ...section(
      3,
      'Hops',
      ['Hop', 'Control planes', 'Strategy', 'Worker nodes'],
      hops.map((hop) => [
        `${hop.from} → ${hop.to}`,
        listed(hop.controlPlanes, 9),
        hop.strategy,
        String(hop.workerNodes.length),
      ]),
    ),
    ...workloadBlocks(plan),
    ...found,
    ...rehearsalBlocks(plan, rehearsal),
    ...waysBackSection(3, 'The way back', waysBack({ run: 'RUN', cluster: name, etcd }, open)),
  ];
}

function workloadBlocks({ effects }: ClusterPlan): Block[] {
  const title = 'Workloads that will move';
  if (!effects?.workloads) return [heading(3, title), paragraph({ text: 'The pods could not be read.', tone: 'warn' })];
  const { total, largest } = effects.workloads;
  if (total === 0) return [heading(3, title), paragraph('No drain evicts a pod.')];
  return [
    ...section(
      3,
      title,
      ['Workload', 'Pods evicted'],
      largest.map(({ name, pods }) => [name, String(pods)]),
    ),
    ...(total > largest.length ? [paragraph(`These are the largest of ${total}.`)] : []),
  ];
}

/** Only a rehearsal of these very hops, on this very cluster, counts. */
function rehearsalBlocks({ identity, hops }: ClusterPlan, rehearsal: Latest<'rehearsal'> | undefined): Block[] {
  const route = (each: readonly Move[]): string => each.map(({ from, to }) => `${from} ${to}`).join();
  if (rehearsal?.identity !== identity || route(rehearsal.hops) !== route(hops))
    return [heading(3, 'Rehearsal'), paragraph({ text: 'These hops have not been rehearsed.', tone: 'warn' })];
  const title = `Rehearsal ${rehearsal.run}, at ${utc(rehearsal.time)} UTC`;
  const { findings } = rehearsal;
  return findings.length > 0 ? findingsSection(title, findings) : [heading(3, title), paragraph('It had no finding.')];
}
