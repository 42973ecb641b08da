import { EXIT, type ExitCode } from '../../model/exit-codes.js';
import { runForegroundWorker } from '../../worker/foreground.js';
import { findEndpoint } from '../connect.js';
import { tell } from '../output.js';

export async function worker(options: { fleet?: string }): Promise<ExitCode> {
  const endpoint = await findEndpoint(options);
  await runForegroundWorker(endpoint, () =>
    tell(`Serving the namespace ${endpoint.namespace} at ${endpoint.address}.`),
  );
  return EXIT.done;
}
