import { buildBinaryMirror } from './binary-mirror.js';
import { buildDnfRootfs } from './rootfs.js';
import { buildRpmRepository } from './rpm.js';
import type { SharedBuilds } from './shared.js';

export const PACKAGE_KINDS = ['apt', 'dnf', 'binary'] as const;
export type PackageKind = (typeof PACKAGE_KINDS)[number];

/** What the sources other than apt need. Each is built only for a cluster that uses it. */
export interface SourceBuilds {
  dnfRootfs?: string;
  rpms?: string;
  binaries?: string;
}

export async function buildSources({ releases }: SharedBuilds, kinds: readonly PackageKind[]): Promise<SourceBuilds> {
  const dnfRootfs = kinds.includes('dnf') ? await buildDnfRootfs() : undefined;
  return {
    dnfRootfs,
    rpms: dnfRootfs && (await buildRpmRepository(dnfRootfs, releases)),
    binaries: kinds.includes('binary') ? await buildBinaryMirror(releases) : undefined,
  };
}
