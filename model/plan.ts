import { CHECKS } from './checks/index.js';
import { type ClusterFacts, type NodeRef, refOf } from './facts.js';
import type { FaultInfo } from './fault.js';
import type { Check, Finding } from './finding.js';
import { type Hop, planRoute, type Route, workLeft } from './hops.js';
import type { Version } from './version.js';

export interface PlannedHop extends Hop {
  /** Node names, in the order in which they are upgraded. */
  controlPlanes: string[];
  kubelets: string[];
  workerNodes: string[];
}

export interface PlannedNode extends NodeRef {
  version: Version;
  cordoned: boolean;
}

/** `identity` and the versions are null where they could not be learned. */
export interface ClusterPlan {
  name: string;
  identity: string | null;
  current: Version | null;
  target: string;
  hops: PlannedHop[];
  nodes: PlannedNode[];
  findings: Finding[];
}

export interface Plan {
  apiVersion: string;
  clusters: ClusterPlan[];
}

export function planCluster(facts: ClusterFacts, wanted: string): ClusterPlan {
  const route = planRoute(facts, wanted);
  const names = (nodes: NodeRef[]): string[] => nodes.map((node) => node.name);
  return {
    name: facts.spec.name,
    identity: facts.identity,
    current: route.current ?? null,
    target: route.target ?? wanted,
    hops: route.hops.map((hop) => {
      const { controlPlanes, kubelets, workerNodes } = workLeft(facts, hop.to);
      return {
        ...hop,
        controlPlanes: names(controlPlanes),
        kubelets: names(kubelets),
        workerNodes: names(workerNodes),
      };
    }),
    nodes: facts.nodes.map((node) => ({ ...refOf(node), version: node.kubeletVersion, cordoned: node.cordoned })),
    findings: CHECKS.flatMap((check) => runCheck(check, facts, { ...route, wanted })).sort(mostSevereFirst),
  };
}

/** The plan for a cluster of which nothing could be learned. */
export function undiscoveredPlan(name: string, wanted: string, { message, remedy }: FaultInfo): ClusterPlan {
  const finding = { check: 'access', severity: 'blocker', nodes: [], message, remedy } satisfies Partial<Finding>;
  const findings = [{ ...finding, blocking: true, ignored: false, fixable: false }];
  return { name, identity: null, current: null, target: wanted, hops: [], nodes: [], findings };
}

/** One finding for all the nodes of which a check says the same. */
function runCheck(check: Check, facts: ClusterFacts, route: Route & { wanted: string }): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { severity, nodes, message, remedy } of check.run(facts, route)) {
    const key = JSON.stringify([severity, message, remedy]);
    const blocking = severity === 'blocker' || severity === 'unknown';
    const fresh = { check: check.name, severity, blocking, ignored: false, fixable: false, nodes: [], message, remedy };
    const finding: Finding = findings.get(key) ?? fresh;
    finding.nodes.push(...nodes);
    findings.set(key, finding);
  }
  return [...findings.values()];
}

function mostSevereFirst(a: Finding, b: Finding): number {
  const order = ['blocker', 'unknown', 'warning', 'info'];
  return order.indexOf(a.severity) - order.indexOf(b.severity);
}

export function blockersOf(plan: ClusterPlan): Finding[] {
  return plan.findings.filter((finding) => finding.blocking);
}
