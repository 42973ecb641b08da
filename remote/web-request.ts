import { get as getPlain, type IncomingMessage } from 'node:http';
import { get as getSecure } from 'node:https';

const TIMEOUT_MS = 10_000;
const MOST_BYTES = 8 * 2 ** 20;

/** One GET from the worker. It follows no redirect, so that a token goes only where it was meant to. */
export async function webGet(
  url: URL,
  { token, ca }: { token?: string; ca?: Buffer },
): Promise<{ status: number; body: string }> {
  const headers = token === undefined ? {} : { Authorization: `Bearer ${token.trim()}` };
  const options = { headers, ca, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? getSecure : getPlain)(url, options, resolve).on('error', reject);
  });
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MOST_BYTES) break;
  }
  return { status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
}
