import { existsSync } from 'node:fs';
import { DEFAULT_FLEET_FILE } from '../client/fleet-bytes.js';
import { Runs } from '../client/runs.js';
import { connectClient, type Endpoint, workflowQueue } from '../worker/endpoint.js';
import { ensureEngine } from '../worker/engine/engine.js';
import { sharedEndpoint } from '../worker/shared.js';
import type { EngineOptions } from './fleet-engine.js';
import { tell } from './output.js';

export async function findEndpoint(options: EngineOptions): Promise<Endpoint & { shared: boolean }> {
  const hasFleet = options.fleet !== undefined || existsSync(DEFAULT_FLEET_FILE);
  const chosen = hasFleet ? await (await import('./fleet-engine.js')).fleetEngine(options) : undefined;
  const engine = chosen?.engine ?? 'auto';
  if (engine === 'shared' || (engine === 'auto' && process.env.TEMPORAL_ADDRESS))
    return { ...sharedEndpoint(process.env), shared: true };
  return { ...(await ensureEngine(tell, chosen?.needs)), shared: false };
}

/** Connects for the length of `use`, starting the embedded engine if that is the one and it is down. */
export async function withRuns<T>(options: EngineOptions, use: (runs: Runs) => Promise<T>): Promise<T> {
  const endpoint = await findEndpoint(options);
  const runs = new Runs(await connectClient(endpoint), workflowQueue(endpoint), endpoint.shared);
  try {
    await runs.queues.requireAny();
    return await use(runs);
  } finally {
    await runs.close();
  }
}
