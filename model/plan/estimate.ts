import { parseDuration } from '../duration.js';
import { NODES_AT_ONCE } from '../rollout/batches.js';
import type { Wave } from '../rollout/waves.js';
import type { Progress } from '../run/progress.js';
import { traitsOf } from '../run/steps.js';
import { isOlder } from '../versions/version.js';
import { type Pace, usualPace } from './pace.js';
import type { ClusterPlan, Plan, PlannedHop } from './plan.js';

type Planned = Pick<ClusterPlan, 'hops' | 'nodes' | 'estimate'>;

/** An earlier upgrade of the same cluster. */
export interface EarlierRun {
  run: string;
  hops: readonly PlannedHop[];
  pace: Partial<Pace>;
}

/** Its soaks are in it. Waits for people, windows and gates are not. */
export function withEstimate(plan: ClusterPlan, earlier: EarlierRun | undefined): ClusterPlan {
  if (plan.hops.length === 0) return plan;
  const { controlPlane, ...others } = earlier?.pace ?? {};
  const paces = plan.hops.map(({ strategy }): Pace => {
    const isAlike = controlPlane !== undefined && earlier?.hops.every((hop) => hop.strategy === strategy);
    return { ...usualPace(strategy), ...others, ...(isAlike && { controlPlane }) };
  });
  const estimate = { seconds: 0, basedOn: earlier?.run ?? null, paces };
  return { ...plan, estimate: { ...estimate, seconds: secondsLeft({ ...plan, estimate }, [], []) ?? 0 } };
}

/** A node counts in full until it is done. Undefined for a plan with no estimate, such as an older release's. */
export function secondsLeft(
  { hops, nodes, estimate }: Planned,
  progress: readonly Progress[],
  skipped: readonly string[],
): number | undefined {
  if (estimate === undefined) return undefined;
  const latest = new Map(progress.map((each) => [each.node, each]));
  const leftOut = new Set(skipped);
  const isAt = (name: string, { to }: PlannedHop): boolean => {
    const version = latest.get(name)?.version;
    return leftOut.has(name) || (version !== undefined && !isOlder(version, to));
  };
  const hasMoved = (name: string, hop: PlannedHop): boolean => {
    const own = latest.get(name);
    return isAt(name, hop) || (own?.hop === hop.to && isUnderWay(own) && traitsOf(own.step).phase !== 'kubeadm');
  };
  const current = hops.findLastIndex(({ to }) => progress.some((each) => each.hop === to && isUnderWay(each)));

  const ofHops = hops.map((hop, index) => {
    const pace = estimate.paces[index];
    if (pace === undefined || index < current) return 0;
    const due = (names: readonly string[]): number => names.filter((name) => !isAt(name, hop)).length;
    return sum([
      index > current ? pace.cluster : 0,
      index === 0 && current < 0 ? Math.ceil(nodes.length / NODES_AT_ONCE) * pace.staging : 0,
      hop.controlPlanes.filter((name) => !hasMoved(name, hop)).length * pace.controlPlane,
      due(hop.kubelets) * pace.controlPlaneKubelet,
      ...hop.stretches.map(({ nodes: names, maxUnavailable, soak }) => {
        const rounds = Math.ceil(due(names) / Math.max(1, maxUnavailable));
        return rounds === 0 ? 0 : rounds * pace.workerNode + soakSeconds(soak);
      }),
    ]);
  });
  return Math.round(sum(ofHops));
}

/** Undefined if a cluster with work to do has no estimate. */
export function secondsOfPlan({ waves, clusters }: Plan): number | undefined {
  if (clusters.some(({ hops, estimate }) => hops.length > 0 && estimate === undefined)) return undefined;
  const seconds = new Map(clusters.map(({ name, estimate }) => [name, estimate?.seconds]));
  return secondsOfWaves(waves, (name) => seconds.get(name) ?? 0);
}

/** Each wave's clusters start in order, as places come free. A wave with work left has its soak ahead. */
export function secondsOfWaves(waves: readonly Wave[], secondsOf: (cluster: string) => number): number {
  const ofWaves = waves.map(({ clusters, maxConcurrent, soak }) => {
    const ends = Array<number>(Math.min(maxConcurrent, clusters.length)).fill(0);
    for (const cluster of clusters) {
      const free = Math.min(...ends);
      ends[ends.indexOf(free)] = free + secondsOf(cluster);
    }
    const last = Math.max(0, ...ends);
    return last === 0 ? 0 : last + soakSeconds(soak);
  });
  return sum(ofWaves);
}

/** Whether a node's step shows that its hop is past the backup. */
function isUnderWay({ node, step }: Progress): boolean {
  const { phase } = traitsOf(step);
  return node !== undefined && phase !== 'stage' && phase !== 'backup';
}

function soakSeconds(soak: string | undefined): number {
  return (parseDuration(soak ?? '') ?? 0) / 1000;
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
