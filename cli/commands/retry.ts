import { replaceSpecs } from '../../client/runs.js';
import { sign } from '../../client/signature.js';
import { parseDuration } from '../../model/duration.js';
import type { ExitCode } from '../../model/exit-codes.js';
import { Fault } from '../../model/fault.js';
import { withRuns } from '../connect.js';
import { readFleet } from '../fleet.js';
import { type FollowOptions, follow } from '../follow.js';
import { specInRun } from '../run-spec.js';

interface RetryOptions extends FollowOptions {
  fleet?: string;
  reason?: string;
  cluster?: string;
  node?: string;
  drainTimeout?: string;
  deletePod?: string[];
  reload?: boolean;
}

export function retry(id: string | undefined, options: RetryOptions): Promise<ExitCode> {
  const { cluster, node, drainTimeout, deletePod: deletePods, reload } = options;
  if (drainTimeout !== undefined && !parseDuration(drainTimeout)) {
    throw new Fault(
      'usage',
      `--drain-timeout ${drainTimeout} is not a duration.`,
      'Give it a unit, as in 90s, 15m or 1h30m.',
    );
  }
  const malformed = deletePods?.find((pod) => !/^[a-z0-9-]+\/[a-z0-9.-]+$/.test(pod));
  if (malformed !== undefined)
    throw new Fault('usage', `--delete-pod ${malformed} names no pod.`, 'Write it as NAMESPACE/NAME.');
  const fleet = options.reload ? readFleet(options) : undefined;

  return withRuns(options, async (runs) => {
    const run = await runs.choose(id);
    const order = {
      ...sign(options.reason),
      action: 'retry',
      cluster,
      node,
      drainTimeout,
      deletePods,
      reload,
    } as const;
    runs.check(run, order);
    if (fleet) {
      const specs = await Promise.all(run.request.clusters.map((name) => specInRun(run.request, name, fleet)));
      await replaceSpecs(run.request, specs);
    }
    await runs.control(run, order);
    return follow(runs, run.request.run, options);
  });
}
