import type { NodeRef } from '../../model/cluster/node.js';
import { known, observe } from '../../model/fault.js';
import { nextLeader, restartSeconds } from '../../model/plan/restart.js';
import type { RestartVariables } from '../../remote/host/script-variables.js';
import type { Step } from '../runtime/step.js';

/** Has another etcd member take the lead while all still answer. A leader that stops does so only after it has shut out its clients. */
export async function handOverLeadership({ cluster, log }: Step, node: NodeRef): Promise<void> {
  const { controlPlanes } = cluster;
  const members = (await Promise.all(controlPlanes.map((each) => cluster.etcdStatus(each)))).map(known);
  const next = nextLeader(
    members,
    controlPlanes.findIndex(({ name }) => name === node.name),
  );
  if (next === undefined) return;
  const moved = await observe(async () => (await cluster.etcd(node)).moveLeader(next.memberId));
  const { name } = controlPlanes[members.indexOf(next)] as NodeRef;
  log.line(moved.ok ? `${name} now leads etcd.` : `etcd will choose a leader itself. ${moved.fault.message}`);
}

export async function restartVariables(step: Step, node: NodeRef): Promise<RestartVariables> {
  const [RESTART_SECONDS, UNIQUE_HOSTNAME] = await Promise.all([secondsToComeBack(step), uniqueHostname(step, node)]);
  return { RESTART_SECONDS, UNIQUE_HOSTNAME, IS_ONLY_CONTROL_PLANE: step.cluster.controlPlanes.length === 1 };
}

/** By the first member that answers: after a failed try, the node's own may be down. */
async function secondsToComeBack({ cluster }: Step): Promise<number> {
  for (const node of cluster.controlPlanes) {
    const status = known(await cluster.etcdStatus(node));
    if (status) return restartSeconds(cluster.spec.controlPlane, status.databaseBytes);
  }
  return restartSeconds(cluster.spec.controlPlane, 0);
}

/** The node's host name, if every other control plane is seen to have another. */
async function uniqueHostname({ cluster }: Step, node: NodeRef): Promise<string | undefined> {
  const nameOf = async (each: NodeRef): Promise<string | undefined> =>
    known(await observe(() => cluster.host(each).readFiles(['/proc/sys/kernel/hostname'])))?.[0]?.trim();
  const others = cluster.controlPlanes.filter(({ name }) => name !== node.name);
  const [own, ...theirs] = await Promise.all([node, ...others].map(nameOf));
  return theirs.every((name) => name !== undefined && name !== own) ? own : undefined;
}
