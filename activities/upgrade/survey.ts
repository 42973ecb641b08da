import { isControlPlane, type NodeFacts, type NodeRef, refOf } from '../../model/facts.js';
import { Fault } from '../../model/fault.js';
import { type HopWork, workLeft } from '../../model/hops.js';
import { listed } from '../../model/text.js';
import { MAX_KUBELET_SKEW, minorOf } from '../../model/version.js';
import { discoverNodes } from '../discover.js';
import { readNode } from '../gather-facts.js';
import { waitForControlPlanes } from '../health.js';
import type { Step } from '../step.js';

/** Lists the nodes again before a hop, and finds what the hop has to do. */
export async function survey(step: Step, { hop }: { hop: string }): Promise<HopWork & { nodes: NodeRef[] }> {
  const { cluster } = step;
  await waitForControlPlanes(step, cluster.controlPlanes);
  const [infos, configuration, addons] = await Promise.all([
    discoverNodes(cluster),
    cluster.api.configuration(),
    cluster.api.addons(),
  ]);

  const [locked, found] = [cluster.controlPlanes, infos.filter(isControlPlane)].map((nodes) =>
    nodes.map(({ name }) => name),
  );
  if (String(locked) !== String(found)) {
    const message = `The control planes were ${listed(locked ?? [])} when the run began, and are ${listed(found ?? [])} now.`;
    throw new Fault('verification', message, 'Abort this run, and start another.');
  }
  const tooOld = infos.filter((node) => minorOf(hop) - minorOf(node.kubeletVersion) > MAX_KUBELET_SKEW);
  if (tooOld.length > 0) {
    const message = `At ${hop}, the kubelet on ${listed(tooOld.map(({ name }) => name))} would be over ${MAX_KUBELET_SKEW} minors behind.`;
    throw new Fault('verification', message, 'Upgrade or remove those nodes, and retry. Or abort the run here.');
  }

  const unread = {
    ok: false,
    fault: new Fault('internal', 'A worker node is judged by its Node alone.', '').info,
  } as const;
  const nodes = await Promise.all(
    infos.map(async (info): Promise<NodeFacts> => {
      if (!isControlPlane(info)) return { ...info, host: unread, offers: {} };
      const { node } = await readNode(cluster, info, configuration);
      if (!node.host.ok) throw Fault.from(node.host.fault);
      return node;
    }),
  );
  return { ...workLeft({ nodes, addons, configuration }, hop), nodes: infos.map(refOf) };
}
