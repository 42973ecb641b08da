import { type DrainPod, drainAction } from './drain.js';
import { allNodes, type ClusterFacts } from './facts.js';
import { type Hop, workLeft } from './hops.js';

export type Labels = Record<string, string>;

/** Cores, bytes or pieces, by the resource's name. */
export type Resources = Record<string, number>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

/** One term must hold. */
export type NodeTerms = { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[];

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Placement {
  nodeSelector?: Labels;
  nodeTerms?: NodeTerms;
  tolerations: (Partial<Taint> & { operator?: string })[];
  /** Required anti-affinity, within the pod's own namespace. */
  avoids: { topologyKey: string; selector: LabelSelector }[];
  hostPorts: string[];
  requests: Resources;
  priority: number;
}

export interface Pod extends DrainPod, Placement {
  node: string;
  labels: Labels;
  running: boolean;
  ready: boolean;
  /** The API group of its controller. */
  controllerGroup?: string;
  /** The volumes that only some nodes can reach. */
  boundVolumes: { claim: string; nodeTerms: NodeTerms }[];
}

export interface SchedulingNode {
  name: string;
  labels: Labels;
  taints: Taint[];
  allocatable: Resources;
  /** Ready, and not cordoned. */
  open: boolean;
  /** The Cluster API Machine that owns it. */
  machine?: string;
}

export interface Budget {
  namespace: string;
  name: string;
  selector?: LabelSelector;
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  evictsUnhealthy: boolean;
  ownerGroup?: string;
  /** Undefined until the controller manager has seen the current spec. */
  status?: { expectedPods: number; currentHealthy: number; desiredHealthy: number; disruptionsAllowed: number };
}

export interface Workloads {
  nodes: SchedulingNode[];
  /** Those that are on a node and have not finished. */
  pods: Pod[];
  budgets: Budget[];
  /** As "namespace/name". */
  daemonSets: string[];
}

export function meets(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === 'DoesNotExist') return value === undefined;
  if (operator === 'NotIn') return value === undefined || !values.includes(value);
  if (value === undefined) return false;
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return operator === 'Exists' || values.includes(value);
}

/** An empty selector takes everything, and an absent one nothing. */
export function selects(selector: LabelSelector | undefined, labels: Labels): boolean {
  if (selector === undefined) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((requirement) => meets(labels, requirement))
  );
}

/** The names of the nodes that the run drains. A cluster's only node is not. */
export function drainedNodes(facts: ClusterFacts, hops: readonly Hop[]): Set<string> {
  const last = hops.at(-1);
  if (last === undefined || allNodes(facts).length === 1) return new Set();
  const { kubelets, workerNodes } = workLeft(facts, last.to);
  return new Set([...kubelets, ...workerNodes].map(({ name }) => name));
}

/** The pods that the run's drains evict. */
export function evictedPods(facts: ClusterFacts, hops: readonly Hop[], { pods, daemonSets }: Workloads): Pod[] {
  const [drained, owners] = [drainedNodes(facts, hops), new Set(daemonSets)];
  const permissive = { ...facts.spec.drain, deleteEmptyDirData: true, deleteUnmanagedPods: true };
  return pods.filter(
    (pod) => drained.has(pod.node) && !pod.terminating && drainAction(pod, owners, permissive).kind === 'evict',
  );
}
