import type { AddonStates, Addons } from '../../model/cluster/addons.js';
import { UPLOAD_KUBELET_CONFIG } from '../../model/cluster/kubelet.js';
import type { KubernetesObject } from '../../model/cluster/kubernetes-object.js';
import { isControlPlane, type NodeRef } from '../../model/cluster/node.js';
import { KUBERNETES_COMPONENTS } from '../../model/cluster/static-pod.js';
import { type AddonDrift, addonObjects, findAddonDrift } from '../../model/edits/addon-drift.js';
import { pathOf } from '../../model/edits/api-object.js';
import { type Documents, type Drift, findDrift, imageIn, type Rendering } from '../../model/edits/drift.js';
import type { JsonObject } from '../../model/edits/tree.js';
import { Fault } from '../../model/fault.js';
import { imageVersion, minorOf, sortVersions, type Version } from '../../model/versions/version.js';
import { type Declarations, KubeadmFiles } from '../../remote/kubeadm/files.js';
import { CORE_DNS, configMapPath, imageOf, KUBE_PROXY } from '../../remote/kubernetes/kubernetes.js';
import type { Cluster } from '../runtime/cluster.js';

export interface ClusterObjects extends Declarations {
  addons: AddonStates;
  coreDns?: JsonObject;
}

export async function readClusterObjects({ api }: Cluster): Promise<ClusterObjects> {
  const dataOf = async (name: string): Promise<Record<string, string> | undefined> => {
    const configMap: KubernetesObject | null = await api.get(configMapPath(name));
    return configMap ? ((configMap.data ?? {}) as Record<string, string>) : undefined;
  };
  const [configuration, kubelet, proxy, proxyData, dns, dnsData] = await Promise.all([
    api.configuration(),
    dataOf('kubelet-config'),
    api.get(KUBE_PROXY),
    dataOf('kube-proxy'),
    api.get(CORE_DNS),
    dataOf('coredns'),
  ]);
  if (!kubelet?.kubelet) {
    throw new Fault(
      'api',
      'The ConfigMap kube-system/kubelet-config is missing or empty, and kubeadm cannot upgrade without it.',
      UPLOAD_KUBELET_CONFIG,
    );
  }
  return {
    configuration,
    kubelet: kubelet.kubelet,
    coreDns: (dns ?? undefined) as JsonObject | undefined,
    addons: {
      kubeProxy: { image: imageOf(proxy), data: proxyData, disabled: configuration.proxyDisabled },
      coreDns: { image: imageOf(dns), data: dnsData, disabled: configuration.dns.disabled },
    },
  };
}

export interface Comparison {
  files: KubeadmFiles;
  drifts: Drift[];
  addonDrifts: AddonDrift[];
  /** What these releases will write. */
  ahead(releases: readonly Version[]): Promise<Rendering[]>;
}

/** Finds a node's hand edits, and those of these add-ons. It changes nothing, and works at any point of a hop. */
export async function compareNode(
  cluster: Cluster,
  node: NodeRef,
  objects: ClusterObjects,
  addons: Addons,
): Promise<Comparison> {
  const files = await KubeadmFiles.on(cluster.host(node), node, cluster.spec);
  if (files.installed === undefined)
    throw new Fault('packages', `kubeadm does not run on ${node.name}.`, 'Install it again.');
  const live: Documents = { ...files.live, corednsdeployment: addons.coreDns ? objects.coreDns : undefined };
  // kube-proxy moves last, so it tells the oldest release that may have written an add-on.
  const addonsAt = addons.coreDns || addons.kubeProxy ? imageVersion(objects.addons.kubeProxy.image) : undefined;
  const releases = isControlPlane(node) ? authors(files, files.installed, addonsAt) : [files.installed];
  const known = await files.render(releases, objects, addons);
  const ahead = async (wanted: readonly Version[]): Promise<Rendering[]> => {
    const missing = wanted.filter((release) => !releases.includes(release));
    const all = [...known, ...(await files.render(missing, objects, addons))];
    return wanted.flatMap((release) => all.filter(({ kubeadm }) => kubeadm === release));
  };
  const paths = new Set(known.flatMap(addonObjects).map(({ object }) => pathOf(object)));
  const liveAt = await Promise.all([...paths].map(async (path) => [path, await cluster.api.object(path)] as const));
  const drifts = findDrift(live, known);
  // A downgrade leaves etcd's manifest as the next minor's kubeadm wrote it. A pinned image does not give that away.
  const isInDoubt = drifts.some(({ target, image, edits }) => target === 'etcd' && (image || edits.length > 0));
  const newest = Math.max(...releases.map(minorOf));
  const later = await ahead(isInDoubt ? files.unpacked.filter((release) => minorOf(release) === newest + 1) : []);
  const ofEtcd = later.map((each) => ({ ...each, declared: { etcd: each.declared.etcd } }));
  return {
    files,
    drifts: later.length > 0 ? findDrift(live, [...known, ...ofEtcd]) : drifts,
    addonDrifts: findAddonDrift(known, new Map(liveAt)),
    ahead,
  };
}

/** The kubeadms that may have written what runs. One is downloaded only for a minor of which the node has none. */
function authors({ live, unpacked }: KubeadmFiles, installed: Version, addonsAt: Version | undefined): Version[] {
  const named = KUBERNETES_COMPONENTS.flatMap((component) => imageVersion(imageIn(component, live[component])) ?? []);
  const newest = minorOf(sortVersions(named).at(-1) ?? installed);
  const atHand = [installed, ...unpacked.filter((release) => [0, 1].includes(newest - minorOf(release)))];
  const running = [...named, ...(addonsAt && newest - minorOf(addonsAt) === 1 ? [addonsAt] : [])];
  const lacking = running.filter((version) => !atHand.some((release) => minorOf(release) === minorOf(version)));
  return sortVersions([...atHand, ...lacking]);
}
