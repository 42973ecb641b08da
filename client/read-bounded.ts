import { closeSync, openSync, readSync } from 'node:fs';
import { MOST_BYTES } from '../model/yaml/decode.js';

/** Stops just past the limit, which the parser then reports. It counts as it reads, because a pipe has no size. */
export function readBounded(file: string): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total <= MOST_BYTES; ) {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(descriptor, chunk);
      if (length === 0) break;
      chunks.push(Buffer.from(chunk.subarray(0, length)));
      total += length;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}
