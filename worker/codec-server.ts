import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, Server } from 'node:http';
import type { Payload } from '@temporalio/common';
import { z } from 'zod';
import { SealingCodec } from './codec.js';
import { type ListenAddress, listen } from './listen.js';

const MOST_BYTES = 32 * 2 ** 20;

const body = z.object({
  payloads: z.array(z.object({ metadata: z.record(z.string(), z.string()).nullish(), data: z.string().nullish() })),
});

export interface CodecServerOptions {
  address: ListenAddress;
  key: Buffer;
  /** The first part of the path, since Temporal's UI can be given nothing but a URL. */
  token: string;
  /** The pages that may call it. */
  origins: readonly string[];
}

/** Temporal's codec server protocol, for reading alone: a payload that it sealed would be an order to the workers. */
export function serveCodec({ address, key, token, origins }: CodecServerOptions): Promise<Server> {
  const codec = new SealingCodec(key);
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const answer = async (request: IncomingMessage): Promise<[number, string]> => {
    const { origin } = request.headers;
    if (origin !== undefined && !origins.includes(origin)) return [403, 'Name this page with --ui-origin.'];
    if (request.method === 'OPTIONS') return [204, ''];
    const [, given = '', action] = (request.url ?? '').split('?')[0]?.split(/\/+/) ?? [];
    if (!timingSafeEqual(digest(given), digest(token))) return [401, 'Use the URL that the command printed.'];
    if (request.method !== 'POST' || action !== 'decode') return [403, 'This server only decodes.'];
    const payloads = await payloadsIn(request);
    if (payloads === undefined) return [400, 'Send {"payloads": [...]}, of at most 32 MiB.'];
    return [200, JSON.stringify({ payloads: payloads.map((payload) => toWire(codec.reveal(payload))) })];
  };
  return listen(address, 'the codec', (request, response) => {
    const { origin = '' } = request.headers;
    if (origins.includes(origin)) {
      response.setHeader('Access-Control-Allow-Origin', origin);
      response.setHeader('Access-Control-Allow-Headers', 'content-type, x-namespace');
    }
    void answer(request).then(([status, text]) =>
      response.writeHead(status, { 'Content-Type': status === 200 ? 'application/json' : 'text/plain' }).end(text),
    );
  });
}

async function payloadsIn(request: IncomingMessage): Promise<Payload[] | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of request as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes <= MOST_BYTES) chunks.push(chunk);
    }
    return body.parse(JSON.parse(Buffer.concat(chunks).toString())).payloads.map(({ metadata, data }) => ({
      metadata: mapValues(metadata ?? {}, (value) => Buffer.from(value, 'base64')),
      data: Buffer.from(data ?? '', 'base64'),
    }));
  } catch {
    return undefined;
  }
}

function toWire({ metadata, data }: Payload): object {
  const base64 = (bytes: Uint8Array | null | undefined): string => Buffer.from(bytes ?? []).toString('base64');
  return { metadata: mapValues(metadata ?? {}, base64), data: base64(data) };
}

function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}
