import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Fault, messageOf, systemCode } from '../model/fault.js';
import { readBounded } from './read-bounded.js';

export const DEFAULT_FLEET_FILE = 'fleet.yaml';

/** A pipe, as in `--fleet <(sops -d fleet.yaml)`, gives its text only once. */
const piped = new Map<string, Buffer>();

export function readFleetBytes(file: string): Buffer {
  try {
    const bytes = piped.get(file) ?? readBounded(file);
    if (!statSync(file).isFile()) piped.set(file, bytes);
    return bytes;
  } catch (error) {
    const missing = systemCode(error) === 'ENOENT';
    const message = missing
      ? `There is no fleet file at ${resolve(file)}.`
      : `Cannot read ${file}: ${messageOf(error)}`;
    throw new Fault('fleet-file', message, 'Name one with --fleet FILE, or write one with `kubeferry init HOST`.');
  }
}
