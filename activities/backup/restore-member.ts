import type { SavedMember, Snapshot } from '../../model/backup.js';
import type { NodeRef } from '../../model/facts.js';
import { Fault } from '../../model/fault.js';
import { ContainerRuntime } from '../../remote/cri.js';
import { script } from '../../remote/script.js';
import type { Backup } from '../../remote/store/backups.js';
import type { Step } from '../step.js';

/** Names the folders on a host in which a run works with a backup. */
export function workName({ request }: Step, backupId: string): string {
  return `${request.token}/${backupId}`;
}

export function memberOn({ members }: Snapshot, node: NodeRef): SavedMember {
  const member = members.find((candidate) => candidate.node === node.name);
  if (member) return member;
  throw new Fault('backup', `The backup has no etcd member on ${node.name}.`, 'Use a backup of this control plane.');
}

/**
 * Sends the stored snapshot to a node, and restores it there into a folder of its own, as that node's member of the
 * whole cluster. A trial, which has no `dataDir`, differs from the real thing only in what becomes of the folder.
 */
export function restoreMember(
  step: Step,
  node: NodeRef,
  { backup, snapshot, bump, dataDir }: { backup: Backup; snapshot: Snapshot; bump: number; dataDir?: string },
): Promise<void> {
  const host = step.cluster.host(node);
  const { name, peerUrls, image } = memberOn(snapshot, node);
  const place = { WORK: workName(step, backup.id), DATA_DIR: dataDir };
  const everyone = snapshot.members.flatMap((member) => member.peerUrls.map((url) => `${member.name}=${url}`));
  return step.runJob(node, 'Restoring the snapshot', async () => {
    const IMAGE_ID = await ContainerRuntime.with(host, async (runtime) => {
      if (!(await runtime.imageId(image))) await runtime.pull(image);
      return runtime.imageId(image);
    });
    step.log.waitingFor(`the snapshot to reach ${node.name}`);
    await host.upload(
      script('receive-snapshot', { ...place, SHA256: snapshot.file.sha256 }),
      backup.read(snapshot.file),
    );
    const ARGUMENTS = [
      `--name=${name}`,
      `--initial-advertise-peer-urls=${peerUrls.join(',')}`,
      `--initial-cluster=${everyone.join(',')}`,
      `--initial-cluster-token=${place.WORK}`,
      `--bump-revision=${bump}`,
      '--mark-compacted',
    ];
    return script('etcd-restore', { ...place, IMAGE_ID, ARGUMENTS });
  });
}
