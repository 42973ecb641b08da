import { link, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Releases } from './binaries.js';
import { cached, sha256 } from './cache.js';

export const BINARY_PATH = 'release/v{version}/bin/linux/{arch}';

/** Returns a web root of plain binaries, each with its checksum, laid out like upstream's. */
export function buildBinaryMirror(releases: Releases): Promise<string> {
  return cached('binary-mirror', [releases, BINARY_PATH], async (root) => {
    for (const [version, release] of Object.entries(releases)) {
      const folder = join(root, BINARY_PATH.replace('{version}', version).replace('{arch}', 'amd64'));
      await mkdir(folder, { recursive: true });
      for (const name of ['kubeadm', 'kubelet', 'kubectl']) {
        await link(join(release, name), join(folder, name));
        await writeFile(join(folder, `${name}.sha256`), sha256(await readFile(join(folder, name))));
      }
    }
  });
}
