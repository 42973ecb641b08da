import { expect } from 'vitest';
import { SealingCodec } from '../../dist/worker/codec.js';
import { connectClient } from '../../dist/worker/endpoint.js';

/** All that Temporal holds of every workflow, as text, with each sealed payload opened. One that will not open fails. */
export async function decodedHistories(endpoint) {
  const client = await connectClient(endpoint);
  const codec = new SealingCodec(endpoint.key);
  const textsIn = (value) => {
    if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
    if (typeof value !== 'object' || value === null) return [String(value)];
    return Object.values(isSealed(value) ? opened(codec, value) : value).flatMap(textsIn);
  };
  const histories = [];
  try {
    for await (const { workflowId, runId } of client.workflow.list())
      histories.push(await client.workflow.getHandle(workflowId, runId).fetchHistory());
  } finally {
    await client.connection.close();
  }
  return textsIn(histories).join('\n');
}

const isSealed = ({ metadata }) => Buffer.from(metadata?.encoding ?? '').includes('kubeferry');

function opened(codec, payload) {
  const plain = codec.reveal(payload);
  expect(isSealed(plain), 'a payload that does not open').toBe(false);
  return plain;
}
