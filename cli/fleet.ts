import { loadFleet, selectClusters } from '../client/fleet-file.js';
import { recordsOf } from '../client/runs.js';
import { Fault } from '../model/fault.js';
import { fixMistake, waiverMistake } from '../model/fleet/check-names.js';
import { NAME, NAME_RULE } from '../model/fleet/schema.js';
import type { ClusterSpec, Fleet } from '../model/fleet/spec.js';
import type { RunRequest } from '../model/run.js';
import { listed } from '../model/text.js';
import { parseTarget } from '../model/version.js';
import { stateFolderPath } from '../worker/engine/state-folder.js';

export const DEFAULT_FLEET_FILE = 'fleet.yaml';

export interface FleetOptions {
  fleet?: string;
  cluster?: string[];
}

export function readFleet({ fleet = DEFAULT_FLEET_FILE }: Pick<FleetOptions, 'fleet'>): Fleet {
  return loadFleet(fleet, stateFolderPath());
}

export function versionOption(to: string | undefined): string | undefined {
  const version = to === undefined ? undefined : parseTarget(to);
  if (to === undefined || version !== undefined) return version;
  throw new Fault(
    'usage',
    `--to ${to} is not a Kubernetes version.`,
    'Give a version such as 1.33.4, or a minor such as 1.33.',
  );
}

export function runIdOption(id: string | undefined): string | undefined {
  if (id === undefined || NAME.test(id)) return id;
  throw new Fault('usage', `--run-id "${id}" cannot name a run.`, `Use ${NAME_RULE}.`);
}

export interface PlanOptions extends FleetOptions {
  to?: string;
  fix?: string[];
  ignore?: string[];
  reason?: string;
}

function checkOptions(flag: string, names: string[], mistakeIn: (name: string) => string | undefined): string[] {
  for (const name of names) {
    const mistake = mistakeIn(name);
    if (mistake) throw new Fault('usage', `${flag} ${mistake}, not "${name}".`, '`kubeferry plan` names each check.');
  }
  return names;
}

/** The chosen clusters, each with a target, and with the command's fixes and waivers added to the file's. */
export function clustersToUpgrade(fleet: Fleet, options: PlanOptions): ClusterSpec[] {
  const to = versionOption(options.to);
  const fixes = checkOptions('--fix', options.fix ?? [], fixMistake);
  const { reason = 'given with --ignore' } = options;
  const waivers = checkOptions('--ignore', options.ignore ?? [], waiverMistake).map((check) => ({ check, reason }));
  const clusters = selectClusters(fleet, options.cluster).map((cluster) => ({
    ...cluster,
    target: to ?? cluster.target,
    fix: [...new Set([...cluster.fix, ...fixes])],
    ignore: [...waivers, ...cluster.ignore],
  }));
  const aimless = clusters.filter(({ target }) => target === undefined).map(({ name }) => name);
  if (aimless.length === 0) return clusters;
  throw new Fault(
    'usage',
    `There is no target for ${listed(aimless)}.`,
    'Pass --to VERSION, or set `target` in the fleet file.',
  );
}

/** A run's own settings for a cluster, with the ways to reach and drain its nodes read anew if `fleet` is given. */
export async function specInRun(request: RunRequest, name: string, fleet: Fleet | undefined): Promise<ClusterSpec> {
  const stored = await recordsOf(request, name).load('spec');
  if (fleet === undefined) return stored;
  const [{ hosts, ssh, nodes, drain }] = selectClusters(fleet, [name]) as [ClusterSpec];
  return { ...stored, hosts, ssh, nodes, drain };
}
