import { LabError } from '../errors.js';
import { DEFAULT_VERSION, VERSIONS } from '../versions.js';

export interface UpOptions {
  version?: string;
  controlPlanes?: number;
  workers?: number;
  spares?: number;
}

function checkCount(what: string, count: number, least: number, most: number): void {
  if (Number.isInteger(count) && count >= least && count <= most) return;
  throw new LabError(`A lab cluster cannot have ${count} ${what}.`, `Choose a whole number from ${least} to ${most}.`);
}

export function resolveOptions({
  version = DEFAULT_VERSION,
  controlPlanes = 1,
  workers = 1,
  spares = 0,
}: UpOptions): Required<UpOptions> {
  const bare = version.replace(/^v/, '');
  if (!VERSIONS.includes(bare))
    throw new LabError(`The lab has no Kubernetes ${version}.`, `Choose one of ${VERSIONS.join(', ')}.`);
  checkCount('control planes', controlPlanes, 1, 9);
  checkCount('workers', workers, 0, 200);
  checkCount('spares', spares, 0, 20);
  return { version: bare, controlPlanes, workers, spares };
}
