import type { Context } from 'hono';
import { printable } from '../../model/text.js';
import type { Answer } from '../api.js';

/** The page shows markup as text, but a bidi override in a log line could still turn the words around it. */
export function answer<T>(c: Context, data: T): Response {
  const plain = (_key: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  const body = JSON.stringify({ at: Date.now(), data } satisfies Answer<T>, plain);
  return c.body(body, 200, { 'Content-Type': 'application/json' });
}
