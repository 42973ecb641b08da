import { EXIT, type ExitCode } from '../../model/exit-codes.js';
import { fleetJsonSchema } from '../../model/fleet/json-schema.js';

export function schema(): ExitCode {
  process.stdout.write(`${JSON.stringify(fleetJsonSchema(), null, 2)}\n`);
  return EXIT.done;
}
