import { callStep, trusted } from './call-step.js';
import { type ErrandInput, type ErrandResult, type ErrandStep, refIn } from './messages.js';

const CLUSTERS_AT_ONCE = 8;

/** One step for each cluster, for a command that waits for the answer. A fault is part of the answer. */
export async function runErrand(untrusted: ErrandInput | undefined): Promise<ErrandResult<ErrandStep>> {
  const { request, step, input } = trusted(untrusted, 'step');
  const unrecorded = step !== 'break-lock';
  const results: ErrandResult<ErrandStep> = [];
  const queue = [...request.clusters.entries()];
  const lane = async (): Promise<void> => {
    for (let next = queue.shift(); next; next = queue.shift()) {
      const [index, cluster] = next;
      results[index] = await callStep({ step, ref: refIn(request, cluster), input, attempt: 1, unrecorded }, 1);
    }
  };
  await Promise.all(Array.from({ length: CLUSTERS_AT_ONCE }, lane));
  return results;
}
