import { once } from 'node:events';
import { createServer } from 'node:http';
import { Fault, messageOf } from '../model/fault.js';
import type { WorkerState } from './worker.js';

/** /healthz: the process answers. /readyz: it takes tasks, and reaches Temporal. */
export async function serveHealth({ host, port }: { host: string; port: number }, state: WorkerState): Promise<void> {
  const answer = async (path: string | undefined): Promise<[number, string]> => {
    if (path === '/healthz') return [200, 'ok'];
    if (path !== '/readyz') return [404, 'Try /healthz or /readyz.'];
    if (!state.isServing()) return [503, 'The worker is starting or stopping.'];
    return (await state.reachesTemporal()) ? [200, 'ok'] : [503, 'Temporal does not answer.'];
  };
  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0]).then(([status, text]) =>
      response.writeHead(status, { 'Content-Type': 'text/plain' }).end(`${text}\n`),
    );
  });
  await once(server.listen(port, host).unref(), 'listening').catch((error: unknown) => {
    throw new Fault(
      'usage',
      `Cannot serve the health endpoints: ${messageOf(error)}`,
      'Give --health another address.',
    );
  });
}
