import type { AddonEdit, AddonStates } from './addons.js';
import type { Conflict, Drift } from './edits/drift.js';
import type { ClusterFacts, NodeFacts } from './facts.js';
import { known, type Observed } from './fault.js';
import type { Verdict } from './finding.js';
import { type Route, workLeft } from './hops.js';
import type { Version } from './version.js';

/** It holds the values of hand edits, so it is never stored or sent through Temporal. */
export interface NodeDrift {
  drifts: Drift[];
  conflicts: Conflict[];
}

export interface Customisations {
  addons: AddonStates;
  /** Of the add-ons' objects that kubeadm rewrites and cannot patch. */
  addonEdits: AddonEdit[];
  /** By name, for the nodes on which kubeadm is to run. The first control plane among them has CoreDNS's too. */
  nodes: Map<string, Observed<NodeDrift>>;
}

/** Judges each document that was compared. CoreDNS belongs to no node. */
export function eachDrift(
  { nodes, customisations }: ClusterFacts,
  judge: (where: NodeFacts[], drift: Drift, all: NodeDrift) => Verdict[],
): Verdict[] {
  return nodes.flatMap((node) => {
    const all = known(customisations?.nodes.get(node.name));
    return all?.drifts.flatMap((drift) => judge(drift.target === 'corednsdeployment' ? [] : [node], drift, all)) ?? [];
  });
}

/** The hops in which kubeadm runs on a control plane, and so chooses images and touches the add-ons. */
export function controlPlaneHops(facts: ClusterFacts, { hops }: Route): Version[] {
  return hops.map(({ to }) => to).filter((hop) => workLeft(facts, hop).controlPlanes.length > 0);
}
