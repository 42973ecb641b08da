import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Fault, messageOf } from '../model/fault.js';
import { parseFleet } from '../model/fleet/parse.js';
import { resolveFleet } from '../model/fleet/resolve.js';
import type { ClusterSpec, Fleet } from '../model/fleet/spec.js';
import { listed } from '../model/text.js';
import { attacher } from './attach.js';
import { readFleetBytes } from './fleet-bytes.js';
import { loginName } from './signature.js';

/** Paths become absolute here, because the engine has neither the caller's folder nor the caller's shell. */
export function loadFleet(file: string, stateFolder: string): Fleet {
  const absolutePath = (path: string): string =>
    resolve(
      dirname(file),
      path.replace(/^~(?=\/|$)/, () => homedir()),
    );
  const folderUrl = (url: string): string => {
    try {
      return pathToFileURL(/^file:/i.test(url) ? fileURLToPath(url) : absolutePath(url)).href;
    } catch (error) {
      throw new Fault(
        'fleet-file',
        `${file}: store.url is not a local folder: ${messageOf(error)}`,
        'Write it as file:///PATH.',
      );
    }
  };
  const attach = attacher(file, absolutePath);
  return resolveFleet(parseFleet(readFleetBytes(file), file, attach), {
    origin: resolve(file),
    user: loginName(),
    defaultStore: join(stateFolder, 'store'),
    absolutePath,
    folderUrl,
    attach,
  });
}

/** The named clusters in file order, or all of them. */
export function selectClusters({ clusters }: Fleet, names: readonly string[] = []): ClusterSpec[] {
  const stranger = names.find((name) => !clusters.some((cluster) => cluster.name === name));
  if (stranger === undefined) return clusters.filter(({ name }) => names.length === 0 || names.includes(name));
  const remedy = `Its clusters are ${listed(
    clusters.map(({ name }) => name),
    20,
  )}.`;
  throw new Fault('usage', `The fleet file has no cluster "${stranger}".`, remedy);
}
