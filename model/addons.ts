import type { Addons } from './facts.js';
import { minorOf, type Version } from './version.js';

/** The first minor in which kubeadm can be told to skip an add-on, and no longer skips it for a missing ConfigMap. */
export const SKIP_PHASES_SINCE = 32;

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
