import { existsSync } from 'node:fs';
import { Runs } from '../client/runs.js';
import { Fault } from '../model/fault.js';
import { variablesOf } from '../model/fleet/references.js';
import { type Fleet, isS3 } from '../model/fleet/spec.js';
import { connectClient, type Endpoint, workflowQueue } from '../worker/endpoint.js';
import { ensureEngine } from '../worker/engine/engine.js';
import { sharedEndpoint } from '../worker/shared.js';
import { tell } from './output.js';

interface EngineOptions {
  fleet?: string;
}

/** A broken fleet file that nobody named must not keep an operator from a run. */
async function fleetIfAny({ fleet }: EngineOptions): Promise<Fleet | undefined> {
  if (fleet === undefined && !existsSync('fleet.yaml')) return undefined;
  try {
    return (await import('./fleet.js')).readFleet({ fleet });
  } catch (error) {
    if (fleet === undefined && error instanceof Fault) return undefined;
    throw error;
  }
}

export async function findEndpoint(options: EngineOptions): Promise<Endpoint & { shared: boolean }> {
  const fleet = await fleetIfAny(options);
  const choice = fleet?.engine ?? 'auto';
  if (choice === 'shared' || (choice === 'auto' && process.env.TEMPORAL_ADDRESS))
    return { ...sharedEndpoint(process.env), shared: true };
  const needs = fleet && {
    origin: fleet.clusters[0]?.origin,
    variables: fleet.clusters.flatMap(variablesOf),
    usesS3: isS3(fleet.store.url),
  };
  return { ...(await ensureEngine(tell, needs)), shared: false };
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
