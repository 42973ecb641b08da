import { isControlPlane, type NodeRef } from '../../model/facts.js';
import { Fault } from '../../model/fault.js';
import type { Version } from '../../model/version.js';
import { ContainerRuntime, RuntimeRefusal } from '../../remote/cri.js';
import { imagesFor } from '../../remote/kubeadm.js';
import type { Step } from '../step.js';

export interface Images {
  controlPlane: string[];
  /** A worker node gets the new kube-proxy, CoreDNS and kubeadm's health check before its own turn comes. */
  everyNode: string[];
}

/** Asks each hop's kubeadm, staged on a control plane, which images it will use. */
export async function listImages({ cluster }: Step, { versions }: { versions: Version[] }): Promise<Images> {
  const [configuration, addons] = await Promise.all([cluster.api.configuration(), cluster.api.addons()]);
  const host = cluster.host(cluster.firstControlPlane());
  const images = new Set<string>();
  for (const version of versions) for (const image of await imagesFor(host, configuration, version)) images.add(image);
  const named = (...names: string[]): string[] =>
    [...images].filter((image) => names.some((name) => image.includes(`/${name}:`)));
  return {
    controlPlane: named('etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'),
    everyNode: named('pause', ...(addons.kubeProxy ? ['kube-proxy'] : []), ...(addons.coreDns ? ['coredns'] : [])),
  };
}

export function prepull({ cluster, log }: Step, { node, images }: { node: NodeRef; images: Images }): Promise<void> {
  return ContainerRuntime.with(cluster.host(node), async (runtime) => {
    const sandbox = (await runtime.sandboxImage()) ?? [];
    for (const image of new Set(
      [...images.everyNode, ...(isControlPlane(node) ? images.controlPlane : []), sandbox].flat(),
    )) {
      if (await runtime.imageId(image)) continue;
      log.waitingFor(`the image ${image}`);
      await runtime.pull(image).catch((error: unknown) => {
        throw error instanceof RuntimeRefusal ? pullFault(node, image, error.message) : error;
      });
      if (!(await runtime.imageId(image))) throw pullFault(node, image, 'it is gone again after the pull');
      log.line(`Pulled ${image}.`);
    }
  });
}

function pullFault(node: NodeRef, image: string, cause: string): Fault {
  const lasting = /not found|manifest unknown|unauthorized|denied|forbidden|x509|certificate/i.test(cause);
  const remedy = lasting
    ? "Put the image in the registry, or correct the runtime's credentials and certificates for it."
    : 'Check that the registry is up, and that the node can reach it.';
  return new Fault('image', `${node.name} cannot pull ${image}: ${cause}`, remedy, { passing: !lasting });
}
