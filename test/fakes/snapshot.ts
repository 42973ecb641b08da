import { createHash } from 'node:crypto';

/** Shaped like an etcd snapshot: whole pages, and then their SHA-256. */
export function snapshotOf(text, bytes = 512) {
  const body = Buffer.alloc(bytes, ' ');
  body.write(text);
  return Buffer.concat([body, createHash('sha256').update(body).digest()]);
}
