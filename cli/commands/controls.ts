import { type ControlOrder, recordsOf } from '../../client/runs.js';
import { sign } from '../../client/signature.js';
import { readStatus } from '../../client/status.js';
import type { Whereabouts } from '../../model/controls.js';
import { EXIT, type ExitCode } from '../../model/exit-codes.js';
import { Fault } from '../../model/fault.js';
import { needsOperator, type RunSummary } from '../../model/run.js';
import { listed } from '../../model/text.js';
import { withRuns } from '../connect.js';
import { printStatus, showUntil } from '../follow.js';
import { type OutputOptions, tell } from '../output.js';

interface ControlOptions extends OutputOptions {
  fleet?: string;
  reason?: string;
  detach?: boolean;
}

export function skip(id: string | undefined, options: ControlOptions & Whereabouts): Promise<ExitCode> {
  const { node, cluster, gate, hook } = options;
  if ([node, cluster, gate, hook].every((each) => each === undefined))
    throw new Fault('usage', 'There is nothing named to skip.', 'Pass --node, --cluster, --gate or --hook.');
  return send(id, { ...sign(options.reason), action: 'skip', node, cluster, gate, hook }, options);
}

export function approve(id: string | undefined, options: ControlOptions & { wave: string }): Promise<ExitCode> {
  return send(id, { ...sign(options.reason), action: 'approve', wave: options.wave }, options);
}

/** The workflow does not know the gates' names, and a mistyped one must not pass for skipped. */
async function checkGate({ request }: RunSummary, gate: string, cluster: string | undefined): Promise<void> {
  const names = request.clusters.filter((name) => (cluster ?? name) === name);
  const specs = await Promise.all(names.map((name) => recordsOf(request, name).load('spec')));
  const gates = [...new Set(specs.flatMap((spec) => spec.gates.map(({ name }) => name)))];
  if (!gates.includes(gate))
    throw new Fault('usage', `The run ${request.run} has no gate "${gate}".`, `It has ${listed(gates) || 'none'}.`);
}

export function pause(id: string | undefined, options: ControlOptions): Promise<ExitCode> {
  return send(
    id,
    { ...sign(options.reason), action: 'pause' },
    options,
    (run) => needsOperator(run) || run.requested !== 'pause',
  );
}

export function resume(id: string | undefined, options: ControlOptions): Promise<ExitCode> {
  return send(id, { ...sign(options.reason), action: 'resume' }, options);
}

export function abort(id: string | undefined, options: ControlOptions): Promise<ExitCode> {
  return send(id, { ...sign(options.reason), action: 'abort' }, options, () => false);
}

/** Sends a control and prints the run's status: at once, or when the run has ended or `hasTakenEffect`. */
function send(
  id: string | undefined,
  order: ControlOrder,
  options: ControlOptions,
  hasTakenEffect?: (run: RunSummary) => boolean,
): Promise<ExitCode> {
  return withRuns(options, async (runs) => {
    const run = await runs.choose(id);
    runs.check(run, order);
    if (order.action === 'skip' && order.gate !== undefined) await checkGate(run, order.gate, order.cluster);
    await runs.control(run, order);
    const waits = hasTakenEffect !== undefined && !options.detach;
    if (waits && run.state === 'running') tell(`The run will ${order.action} once the node under way is done.`);
    const now = waits ? await showUntil(runs, run.request.run, hasTakenEffect) : await runs.get(run.request.run);
    printStatus(await readStatus(now), options);
    return EXIT.done;
  });
}
