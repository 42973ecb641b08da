import { resolve } from 'node:path';
import { DEFAULT_FLEET_FILE, readFleetBytes } from '../client/fleet-bytes.js';
import { API_VERSION } from '../model/api-version.js';
import { Fault } from '../model/fault.js';
import { variablesOf } from '../model/fleet/references.js';
import { ENGINES, type EngineChoice, isS3 } from '../model/fleet/spec.js';
import { sourceText, TextMistake } from '../model/yaml/decode.js';
import { isMap, loadYaml } from '../model/yaml/load.js';
import type { FleetNeeds } from '../worker/engine/handover.js';

export interface EngineOptions {
  fleet?: string;
  /** The command only reads runs, so it need not wait for the whole fleet file to be checked. */
  reading?: boolean;
}

export interface FleetEngine {
  engine: EngineChoice;
  needs: FleetNeeds;
}

/** The engine that the fleet file chooses, and what an embedded one must be handed. */
export async function fleetEngine({ fleet, reading }: EngineOptions): Promise<FleetEngine | undefined> {
  const file = fleet ?? DEFAULT_FLEET_FILE;
  try {
    return (reading ? glanceAt(file) : undefined) ?? (await readWhole(file));
  } catch (error) {
    // A mistake in a file that nobody named must not keep an operator from a run, nor send them to another engine.
    if (fleet === undefined && error instanceof Fault) return glanceAt(file);
    throw error;
  }
}

async function readWhole(file: string): Promise<FleetEngine> {
  const { engine, clusters, store } = (await import('./fleet.js')).readFleet({ fleet: file });
  const needs = { origin: clusters[0]?.origin, variables: clusters.flatMap(variablesOf), usesS3: isS3(store.url) };
  return { engine, needs };
}

/** Undefined if even the engine is unclear. It names no variables: the engine has noted those of its runs. */
function glanceAt(file: string): FleetEngine | undefined {
  try {
    const { value } = loadYaml(sourceText(readFleetBytes(file)));
    if (!isMap(value) || value.apiVersion !== API_VERSION) return undefined;
    const engine = ENGINES.find((name) => name === (value.engine ?? 'auto'));
    const usesS3 = isMap(value.store) && typeof value.store.url === 'string' && isS3(value.store.url);
    return engine && { engine, needs: { origin: resolve(file), variables: [], usesS3 } };
  } catch (error) {
    if (error instanceof Fault || error instanceof TextMistake) return undefined;
    throw error;
  }
}
