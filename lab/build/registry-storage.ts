import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { link, mkdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeFiles } from '../host/files.js';
import { run } from '../host/process.js';

export interface Image {
  /** Without the registry, such as `etcd:3.5.15-0`. */
  reference: string;
  /** Files on this machine, by their path in the image. */
  files: Record<string, string>;
  entrypoint?: string[];
}

interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

const OCI = 'application/vnd.oci.image';
const STORE = 'docker/registry/v2';

export function blobPath(storage: string, hash: string): string {
  return join(storage, STORE, 'blobs/sha256', hash.slice(0, 2), hash, 'data');
}

async function addBlob(storage: string, kind: string, write: (path: string) => Promise<unknown>): Promise<Descriptor> {
  const incoming = join(storage, 'incoming');
  await write(incoming);
  const hasher = createHash('sha256');
  for await (const chunk of createReadStream(incoming, { highWaterMark: 1 << 20 })) hasher.update(chunk);
  const hash = hasher.digest('hex');
  const path = blobPath(storage, hash);
  await mkdir(dirname(path), { recursive: true });
  await rename(incoming, path);
  return { mediaType: `${OCI}.${kind}`, digest: `sha256:${hash}`, size: (await stat(path)).size };
}

async function addLayer(storage: string, files: Image['files']): Promise<Descriptor> {
  const tree = join(storage, 'tree');
  await mkdir(join(tree, 'tmp'), { recursive: true });
  for (const [inside, outside] of Object.entries(files)) {
    await mkdir(dirname(join(tree, inside)), { recursive: true });
    await link(await realpath(outside), join(tree, inside));
  }
  // Uncompressed, because a pull over a virtual link costs less than inflating it would.
  const layer = await addBlob(storage, 'layer.v1.tar', (path) =>
    run(['tar', '-cf', path, '--sort=name', '--mtime=@0', '-C', tree, '.']),
  );
  await rm(tree, { recursive: true });
  return layer;
}

/** Writes an image in the registry's own on-disk layout, so that no server has to run during a build. */
export async function addImage(storage: string, { reference, files, entrypoint }: Image): Promise<void> {
  const addJson = (kind: string, value: object): Promise<Descriptor> =>
    addBlob(storage, kind, (path) => writeFile(path, JSON.stringify(value)));
  const layer = await addLayer(storage, files);
  const config = await addJson('config.v1+json', {
    architecture: 'amd64',
    os: 'linux',
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
    // The label gives each tag an image ID of its own, even where the files are the same.
    config: { Env: ['PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin'], Entrypoint: entrypoint, Labels: { reference } },
  });
  const manifest = await addJson('manifest.v1+json', {
    schemaVersion: 2,
    mediaType: `${OCI}.manifest.v1+json`,
    config,
    layers: [layer],
  });
  const [repository = '', tag] = reference.split(':');
  const linkTo = ({ digest }: Descriptor): string => `${digest.replace(':', '/')}/link`;
  await writeFiles(join(storage, STORE, 'repositories', repository), {
    [`_layers/${linkTo(layer)}`]: layer.digest,
    [`_layers/${linkTo(config)}`]: config.digest,
    [`_manifests/revisions/${linkTo(manifest)}`]: manifest.digest,
    [`_manifests/tags/${tag}/current/link`]: manifest.digest,
  });
}
