import type { Addons } from '../../model/cluster/addons.js';
import { type ClusterConfiguration, configurationAt } from '../../model/cluster/configuration.js';
import type { PatchFile } from '../../model/edits/patches.js';
import type { PackagesSpec } from '../../model/fleet/spec.js';
import { releasesUpTo, SKIP_PHASES_SINCE } from '../../model/versions/releases.js';
import { minorOf, type Version } from '../../model/versions/version.js';
import { readHost } from '../host/facts.js';
import type { Host } from '../host/host.js';
import { script } from '../host/script.js';
import { NO_RESTART, type RestartVariables } from '../host/script-variables.js';

/** Where the script gathers the user's patches and ours. */
export const JOB_PATCHES = '/var/lib/kubeferry/kubeadm/patches';

export interface Swap {
  node: string;
  address: string;
  port: number;
  /** A ClusterConfiguration and an InitConfiguration. */
  configuration: string;
}

export interface KubeadmUpgrade {
  version: Version;
  /** `apply` on the first control plane, `node` everywhere else. */
  command: 'apply' | 'node';
  patches?: string;
  /** The patches that carry the hand edits over, and the record of those edits that is left on the node. */
  kept?: { patches: PatchFile[]; record: string };
  /** The checks of kubeadm's own preflight that must not stop it. */
  waived?: string[];
  /** For a control plane only. With an external etcd it has no `etcdDataDir`. */
  controlPlane?: { addons: Addons; etcdDataDir?: string; configuredEtcdDataDir: string };
  /** On a control plane: leave its static pods and the add-ons alone. */
  onlyKubelet?: boolean;
  /** To replace all static pods at once, before kubeadm runs. */
  swap?: Swap;
  restart?: RestartVariables;
}

/** The images that a staged kubeadm will ask for, given the cluster's own repositories and tags. */
export async function imagesFor(
  host: Host,
  { source }: PackagesSpec,
  configuration: ClusterConfiguration,
  version: Version,
): Promise<string[]> {
  const KIND = (await readHost(host, source)).facts.packages.kind;
  const text = script('kubeadm-images', {
    KIND,
    RELEASE: version,
    CONFIGURATION: configurationAt(configuration, version),
  });
  return (await host.run(text)).words('images');
}

export function upgradeScript(upgrade: KubeadmUpgrade): string {
  const { version, command, patches, kept, waived = [], controlPlane, swap } = upgrade;
  const moved =
    controlPlane?.etcdDataDir !== undefined && controlPlane.etcdDataDir !== controlPlane.configuredEtcdDataDir;
  const volume = { name: 'etcd-data', hostPath: { path: controlPlane?.etcdDataDir, type: 'DirectoryOrCreate' } };
  return script('kubeadm-upgrade', {
    RELEASE: version,
    ARGUMENTS: [
      ...(command === 'apply' ? ['apply', `v${version}`, '--yes'] : ['node']),
      ...skipped(upgrade),
      ...(waived.length > 0 ? [`--ignore-preflight-errors=${waived.join(',')}`] : []),
    ],
    CONTROL_PLANE: controlPlane !== undefined,
    USER_PATCHES: patches,
    PATCH_NAMES: kept?.patches.map(({ name }) => name) ?? [],
    PATCH_TEXTS: kept?.patches.map(({ text }) => text) ?? [],
    KEPT: kept?.record,
    ETCD_PATCH: moved && JSON.stringify({ spec: { volumes: [volume] } }),
    ETCD_DATA_DIR: controlPlane?.etcdDataDir,
    CONFIGURED_DATA_DIR: controlPlane?.configuredEtcdDataDir,
    CONFIGURATION: swap?.configuration,
    NODE: swap?.node,
    ADDRESS: swap?.address,
    PORT: swap?.port,
    ...(upgrade.restart ?? NO_RESTART),
    WAIVED: waived.join(','),
    STRIPPED_FLAGS: releasesUpTo(version).flatMap(({ strippedFlags = [] }) => strippedFlags),
  });
}

/** From 1.32, kubeadm reinstalls an add-on that the cluster has removed, unless it is told not to. */
function skipped({ version, controlPlane, onlyKubelet }: KubeadmUpgrade): string[] {
  if (onlyKubelet) return [`--skip-phases=control-plane${minorOf(version) < SKIP_PHASES_SINCE ? '' : ',addon'}`];
  const addons = controlPlane?.addons;
  if (addons === undefined || minorOf(version) < SKIP_PHASES_SINCE) return [];
  const phases = [addons.kubeProxy ? [] : 'addon/kube-proxy', addons.coreDns ? [] : 'addon/coredns'].flat();
  return phases.length > 0 ? [`--skip-phases=${phases.join(',')}`] : [];
}
