import { parseFleet } from '../../model/fleet/parse.js';
import { resolveFleet } from '../../model/fleet/resolve.js';

const AROUND = {
  user: 'ops',
  defaultStore: '',
  absolutePath: String,
  folderUrl: String,
  attach: (path) => ({ path, sha256: path.split('/').at(-1) }),
};

export function fleetOf(keys) {
  const file = Buffer.from(JSON.stringify({ apiVersion: 'kubeferry/v1', ...keys }));
  return resolveFleet(parseFleet(file, 'fleet.yaml'), AROUND);
}

/** One cluster's settings, from its keys in a fleet file. */
export function specOf(keys = {}) {
  return fleetOf({ clusters: [{ name: 'lab', hosts: ['127.0.0.1'], ...keys }] }).clusters[0];
}
