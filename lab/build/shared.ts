import { installPrograms, requireLab } from '../host/requirements.js';
import { VERSIONS } from '../versions.js';
import { buildAptRepository } from './apt.js';
import { fetchCoreDns, fetchKubernetes, type Releases } from './binaries.js';
import { buildRegistry } from './images.js';
import { buildRootfs } from './rootfs.js';
import { buildStandIns } from './stand-ins.js';

/** The folders that all clusters share, read-only. */
export interface SharedBuilds {
  rootfs: string;
  releases: Releases;
  registry: string;
  /** The web root of the package repositories. */
  packages: string;
}

async function fetchReleases(): Promise<Releases> {
  const releases: Releases = {};
  for (const version of VERSIONS) releases[version] = await fetchKubernetes(version);
  return releases;
}

export async function buildShared(): Promise<SharedBuilds> {
  requireLab();
  await installPrograms();
  const [rootfs, releases, coreDns, standIns] = await Promise.all([
    buildRootfs(),
    fetchReleases(),
    fetchCoreDns(),
    buildStandIns(),
  ]);
  const [registry, packages] = await Promise.all([
    buildRegistry({ rootfs, releases, coreDns, standIns }),
    buildAptRepository(rootfs, releases),
  ]);
  return { rootfs, releases, registry, packages };
}
