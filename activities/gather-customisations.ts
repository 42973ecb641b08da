import pLimit from 'p-limit';
import { managedAddons } from '../model/addons.js';
import type { Customisations, NodeDrift } from '../model/customisations.js';
import { findConflicts } from '../model/edits/drift.js';
import { type ClusterFacts, isControlPlane, type NodeRef } from '../model/facts.js';
import { observe } from '../model/fault.js';
import { planRoute, workLeft } from '../model/hops.js';
import type { Version } from '../model/version.js';
import { dayOf, waiverFor } from '../model/waivers.js';
import type { Cluster } from './cluster.js';
import { type ClusterObjects, compareNode, readClusterObjects } from './drift.js';
import type { Step } from './step.js';

const HOSTS_AT_ONCE = 16;

/** What was changed since kubeadm wrote it, wherever kubeadm is to run again. It changes nothing. */
export async function gatherCustomisations(
  { cluster, log }: Step,
  facts: ClusterFacts,
  wanted: string,
): Promise<Customisations | undefined> {
  const hops = planRoute(facts, wanted).hops.map(({ to }) => to);
  const [first] = hops;
  if (first === undefined) return undefined;
  log.waitingFor('the comparison with what kubeadm would write');
  const objects = await readClusterObjects(cluster);
  const runs = hops.map((hop) => {
    const { controlPlanes, workerNodes } = workLeft(facts, hop);
    return { hop, names: new Set([...controlPlanes, ...workerNodes].map(({ name }) => name)) };
  });
  const hopsOf = ({ name }: NodeRef): Version[] => runs.filter(({ names }) => names.has(name)).map(({ hop }) => hop);
  // `access` blocks for a host that did not answer.
  const nodes = facts.nodes.filter((node) => node.host.ok && hopsOf(node).length > 0);

  const waived = waiverFor(facts.spec.ignore, 'coredns-version', dayOf(new Date())) !== undefined;
  const coreDnsOn = managedAddons(objects.addons, first, waived).coreDns && nodes.find(isControlPlane);
  const drifts = await pLimit(HOSTS_AT_ONCE).map(nodes, async (node) => {
    const drift = await observe(() => nodeDrift(cluster, node, objects, hopsOf(node), node === coreDnsOn));
    return [node.name, drift] as const;
  });
  return { addons: objects.addons, nodes: new Map(drifts) };
}

async function nodeDrift(
  cluster: Cluster,
  node: NodeRef,
  objects: ClusterObjects,
  hops: readonly Version[],
  withCoreDns: boolean,
): Promise<NodeDrift> {
  const { files, drifts, ahead } = await compareNode(cluster, node, objects, withCoreDns);
  // The hops' kubeadms are downloaded only where something has to fit what they write.
  const edited = drifts.some(({ target, edits }) => target !== 'kubeletconfiguration' && edits.length > 0);
  const mustFit = isControlPlane(node) && (edited || files.patches !== undefined);
  return { drifts, conflicts: mustFit ? findConflicts(drifts, await ahead(hops)) : [] };
}
