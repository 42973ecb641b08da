import { existsSync } from 'node:fs';
import { Runs } from '../client/runs.js';
import { Fault } from '../model/fault.js';
import type { EngineChoice } from '../model/fleet/spec.js';
import { connectClient, type Endpoint, TASK_QUEUE } from '../worker/endpoint.js';
import { ensureEngine } from '../worker/engine/engine.js';
import { sharedEndpoint } from '../worker/shared.js';
import { tell } from './output.js';

interface EngineOptions {
  fleet?: string;
}

/** A broken fleet file that nobody named must not keep an operator from a run. */
async function engineChoice({ fleet }: EngineOptions): Promise<EngineChoice> {
  if (fleet === undefined && !existsSync('fleet.yaml')) return 'auto';
  try {
    return (await import('./fleet.js')).readFleet({ fleet }).engine;
  } catch (error) {
    if (fleet === undefined && error instanceof Fault) return 'auto';
    throw error;
  }
}

export async function findEndpoint(options: EngineOptions): Promise<Endpoint & { shared: boolean }> {
  const choice = await engineChoice(options);
  const shared = choice === 'shared' || (choice === 'auto' && Boolean(process.env.TEMPORAL_ADDRESS));
  return { ...(shared ? sharedEndpoint(process.env) : await ensureEngine(tell)), shared };
}

/** Connects for the length of `use`, starting the embedded engine if that is the one and it is down. */
export async function withRuns<T>(options: EngineOptions, use: (runs: Runs) => Promise<T>): Promise<T> {
  const endpoint = await findEndpoint(options);
  const runs = new Runs(await connectClient(endpoint), TASK_QUEUE);
  try {
    if (endpoint.shared) await runs.requireWorker();
    return await use(runs);
  } finally {
    await runs.close();
  }
}
