import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { Fault, messageOf } from '../model/fault.js';
import { parseAddress } from '../model/fleet/address.js';

export interface ListenAddress {
  host: string;
  port: number;
  /** The flag or the variable that gave it. */
  source: string;
}

/** PORT, on loopback, or HOST:PORT. */
export function listenAddress(source: string, text: string): ListenAddress {
  const { host, port } = parseAddress(/^\d+$/.test(text) ? `127.0.0.1:${text}` : text) ?? {};
  if (host !== undefined && port !== undefined) return { host, port, source };
  throw new Fault('usage', `${source} ${text} is not an address.`, 'Give PORT, or HOST:PORT.');
}

export async function listen(
  { host, port, source }: ListenAddress,
  what: string,
  serve: RequestListener,
): Promise<Server> {
  const server = createServer(serve);
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new Fault('usage', `Cannot serve ${what}: ${messageOf(error)}`, `Give ${source} another address.`);
  });
  return server;
}
