import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Runs } from '../../dist/client/runs.js';
import { serveDashboard } from '../../dist/web/server/server.js';
import { connectClient, workflowQueue } from '../../dist/worker/endpoint.js';

export const TOKEN = 'a-token-for-these-tests-and-nothing-else';

/** The real server, for the clusters of an order on a rig. */
export function serve(rig, { clusters = [], ...settings } = {}) {
  const fleet = settings.fleet ?? { name: 'acme', store: rig.store, clusters };
  return serveDashboard({
    port: 0,
    token: TOKEN,
    fleet,
    readFleet: () => fleet,
    connect: async () => new Runs(await connectClient(rig.endpoint), workflowQueue(rig.endpoint)),
    onBug: console.error,
    ...settings,
  });
}

/** One request, with exactly these headers beside the token. `fetch` would not send another Host. */
export function call(url, path, { body, ...headers } = {}) {
  const all = { authorization: `Bearer ${TOKEN}`, ...(body && { 'content-type': 'application/json' }), ...headers };
  const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return new Promise((resolve, reject) => {
    request(new URL(path, url), { method: body ? 'POST' : 'GET', headers: given, agent: false }, async (response) => {
      const content = await text(response);
      const json = response.headers['content-type']?.includes('json') ? JSON.parse(content) : {};
      resolve({ status: response.statusCode, headers: response.headers, content, ...json });
    })
      .on('error', reject)
      .end(typeof body === 'object' ? Buffer.from(JSON.stringify(body)) : body);
  });
}
