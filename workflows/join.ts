import { trusted } from './call-step.js';
import { ClusterRun } from './cluster-run.js';
import { Blocked } from './crew.js';
import { runHooks } from './hooks.js';
import type { ClusterInput, ClusterOutcome, JoinOrder } from './messages.js';
import { StepFailed } from './supervisor.js';

/** Adds a worker node. It takes no lock, so that it works during an upgrade. */
export function joinCluster(untrusted: ClusterInput | undefined): Promise<ClusterOutcome> {
  const { ref, join } = trusted(untrusted, 'join');
  const { ignorePreflightErrors, ...host } = join as JoinOrder;
  return ClusterRun.conduct(ref, async (run) => {
    run.policy = await run.step('settings', {});
    const found = await run.link.interruptibly(() => run.step('inspect-host', host));
    if ('refusal' in found) throw Blocked.by('join', found.refusal);
    const { node, controlPlanes } = found;
    run.ref = { ...run.ref, controlPlanes };
    if (found.member) return void run.notes.push(`${node.name} is in the cluster already. Nothing was changed.`);

    run.ifCutShort.add(async () => {
      const result = await run.tidy('delete-token', {});
      if (result instanceof StepFailed)
        run.notes.push(`A bootstrap token may be left until it expires. ${result.message}`);
    });
    // A hop may begin meanwhile. Then the host needs other versions, and its hooks another configuration.
    for (let joined = false, prepared = ''; !joined; ) {
      const versions = await run.link.interruptibly(() => run.step('await-join', { node }));
      await run.checkpoint();
      const hop = versions.kubeadm;
      if (prepared !== JSON.stringify(versions)) {
        await run.step('join-packages', { node, hop, versions });
        await runHooks(run, 'beforeJoin', { node, hop, to: versions.kubelet });
        prepared = JSON.stringify(versions);
      }
      await run.checkpoint();
      joined = await run.step('join', { node, hop, versions, ignorePreflightErrors });
    }
    run.notes.push(`${node.name} has joined.`);
  });
}
