import type { KubernetesObject } from './backup.js';
import { isObject, type JsonObject } from './edits/tree.js';
import type { Addons } from './facts.js';
import { SKIP_PHASES_SINCE } from './releases.js';
import { minorOf, type Version } from './version.js';

export interface AddonState {
  /** Undefined where the workload was removed. */
  image?: string;
  /** Undefined where there is no ConfigMap. */
  data?: Record<string, string>;
  /** In the ClusterConfiguration. */
  disabled: boolean;
}

export type AddonStates = Record<keyof Addons, AddonState>;

export function isManaged({ image, data, disabled }: AddonState): boolean {
  return image !== undefined && data !== undefined && !disabled;
}

/** The add-ons that kubeadm is to upgrade in a hop. A waiver of `coredns-version` leaves CoreDNS alone. */
export function managedAddons({ kubeProxy, coreDns }: AddonStates, hop: Version, coreDnsWaived: boolean): Addons {
  const leftAlone = coreDnsWaived && minorOf(hop) >= SKIP_PHASES_SINCE;
  return {
    kubeProxy: isManaged(kubeProxy) ? kubeProxy.image : undefined,
    coreDns: isManaged(coreDns) && !leftAlone ? coreDns.image : undefined,
  };
}

/** Who changed what in one of an add-on's objects. */
export interface AddonEdit {
  addon: keyof Addons;
  /** Such as "the DaemonSet kube-proxy". */
  object: string;
  manager: string;
  fields: string[];
}

/** The field manager of what kubeferry writes. */
export const OWN_MANAGER = 'kubeferry';

/** kubeadm's next write leaves these alone, or they only caused a restart. */
const HARMLESS =
  /^(clusterIPs?|ipFamil\w+|annotations(\.kubectl\.kubernetes\.io\/restartedAt)?|containers\[kube-proxy]\.image)$/;

/** The API server notes who set each field. Whatever kubeadm did not set, its next write drops. */
export function foreignFields({ metadata }: KubernetesObject): Pick<AddonEdit, 'manager' | 'fields'>[] {
  const entries = (metadata.managedFields ?? []) as { manager?: string; fieldsV1?: JsonObject }[];
  return entries.flatMap(({ manager = '', fieldsV1 = {} }) => {
    if (manager === 'kubeadm' || manager === OWN_MANAGER) return [];
    const fields = leavesOf({ 'f:spec': fieldsV1['f:spec'], 'f:rules': fieldsV1['f:rules'] })
      .map((path) => path.replace(/^\.(spec\.(template\.(spec|metadata)\.)?)?/, ''))
      .filter((path) => !HARMLESS.test(path));
    return fields.length > 0 ? [{ manager, fields }] : [];
  });
}

/** `f:` names a field, `k:` an item of a list, and `.` says that the whole of it was added. */
function leavesOf(fields: JsonObject): string[] {
  return Object.entries(fields).flatMap(([key, inner]) => {
    if (!isObject(inner) || key === '.') return [];
    const name = key.startsWith('f:') ? `.${key.slice(2)}` : `[${key.match(/:"?([^":{}]*)"?}?$/)?.[1] ?? ''}]`;
    const whole = Object.keys(inner).length === 0 || ('.' in inner && key !== 'f:annotations');
    return whole ? [name] : leavesOf(inner).map((leaf) => name + leaf);
  });
}
