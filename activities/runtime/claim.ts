import { createHash } from 'node:crypto';
import QuickLRU from 'quick-lru';
import { Fault } from '../../model/fault.js';
import type { Execution } from '../../model/run/step-call.js';
import { CLAIM } from '../../model/stored/run.js';
import { runKey } from '../../store/run-records.js';
import { getJson, type Store, toJson } from '../../store/store.js';

/** By where it is stored. A claim never changes, and each step would read several. */
const claims = new QuickLRU<string, { runId: string }>({ maxSize: 1000 });

/**
 * A payload opens only for the workflow ID that it was sealed for, but anyone who reaches Temporal could start that ID
 * again with a copy, or reset it. So the first execution claims the ID in the store, which they cannot reach. The
 * workflows above are claimed too, or a copy of one could start a child that the run never came to.
 */
export async function claimExecution(store: Store, token: string, execution: Execution | undefined): Promise<void> {
  const { workflowId = '', runId } = execution ?? {};
  const key = [
    ...runKey(token),
    'executions',
    `${createHash('sha256').update(workflowId).digest('hex').slice(0, 32)}.json`,
  ];
  const claimed = (): Promise<{ runId: string } | undefined> => getJson(store, key, CLAIM);
  const place = store.locate(key);
  const claim =
    claims.get(place) ?? (await claimed()) ?? (await store.create(key, toJson({ workflowId, runId })).then(claimed));
  if (claim === undefined || claim.runId !== runId) throw forged();
  claims.set(place, claim);
}

export function forged(): Fault {
  return new Fault(
    'refused',
    'This request did not come from kubeferry, or is a copy of an old one.',
    'Start a new run.',
  );
}
