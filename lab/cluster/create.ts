import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { NodeImage } from '../build/node-image.js';
import type { SharedBuilds } from '../build/shared.js';
import { finishAll } from '../host/waiting.js';
import { startBastion } from './bastion.js';
import { adaptCorefile } from './dns.js';
import { startHub, waitForHub } from './hub.js';
import { initCluster, joinNodes } from './kubeadm.js';
import { Kubectl } from './kubectl.js';
import type { ClusterRecord, LabNode, Layout } from './layout.js';
import { bootNode, installNode } from './node.js';
import { waitForNodes, waitForPods } from './readiness.js';
import { generateKey } from './ssh.js';
import { deployWeb } from './web.js';
import { waitForWeb } from './web-client.js';

export interface ClusterPlan {
  version: string;
  nodes: LabNode[];
  builds: SharedBuilds;
  image: NodeImage;
}

export async function createCluster(
  layout: Layout,
  { version, nodes, builds, image }: ClusterPlan,
): Promise<ClusterRecord> {
  await mkdir(layout.folder, { recursive: true });
  await generateKey(layout.identityFile, 'ed25519');
  await startHub(layout, builds, nodes);
  const bastion = startBastion(layout, builds.rootfs);
  const booted = nodes.map((node) => installNode(layout, node, image).then(() => bootNode(layout, node)));
  await finishAll([bastion, waitForHub(layout.hub), ...booted]);

  const program = join(builds.releases[version] ?? '', 'kubectl');
  const kubectl = new Kubectl(layout, program);
  const secrets = await initCluster(layout, version);
  await adaptCorefile(kubectl);
  await joinNodes(layout, nodes, secrets);
  const members = nodes.filter(({ role }) => role !== 'spare');
  await waitForNodes(kubectl, members);

  await deployWeb(kubectl);
  await waitForPods(kubectl, members);
  await waitForWeb(layout.hub);
  return { nodes, bastionPort: await bastion, kubectl: program };
}
