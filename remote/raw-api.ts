import { ApiException, type Configuration, HttpMethod } from '@kubernetes/client-node';
import type { Kubernetes } from './kubernetes.js';

/** Requests that the generated clients cannot make: plain text, other headers, objects with every field kept. */
export class RawApi {
  constructor(private readonly configuration: Configuration) {}

  async send(path: string, headers: Record<string, string> = {}, body?: object): Promise<string> {
    const { baseServer, authMethods, httpApi } = this.configuration;
    const request = baseServer.makeRequestContext(path, body ? HttpMethod.POST : HttpMethod.GET);
    for (const [name, value] of Object.entries(headers)) request.setHeaderParam(name, value);
    if (body) {
      request.setHeaderParam('Content-Type', 'application/json');
      request.setBody(JSON.stringify(body));
    }
    await authMethods.default?.applySecurityAuthentication(request);
    const response = await httpApi.send(request).toPromise();
    const text = await response.body.text();
    if (response.httpStatusCode >= 300) throw new ApiException(response.httpStatusCode, path, text, {});
    return text;
  }
}

interface Page<T> {
  items: T[];
  metadata: { continue?: string };
}

/** A whole list. Each item is boiled down as its page arrives, so that a large cluster's is never held at once. */
export function listAll<T, R>(
  api: Kubernetes,
  path: string,
  keep: (item: T) => R[],
  query: Record<string, string> = {},
): Promise<R[]> {
  return api.call(`list ${path}`, async (server) => {
    const kept: R[] = [];
    let token = '';
    do {
      const parameters = new URLSearchParams({ limit: '500', ...query, continue: token });
      const page = parsePage<T>(await server.client(RawApi).send(`${path}?${parameters}`));
      kept.push(...page.items.flatMap(keep));
      token = page.metadata.continue ?? '';
    } while (token !== '');
    return kept;
  });
}

function parsePage<T>(text: string): Page<T> {
  try {
    return JSON.parse(text) as Page<T>;
  } catch {
    // The parser's own message quotes the text, which may be a Secret's.
    throw new Error('its answer is not JSON');
  }
}
