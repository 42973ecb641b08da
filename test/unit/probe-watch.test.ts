import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { watch } from '../../lab/probe/watch.js';

const event = (type, resourceVersion) => `${JSON.stringify({ type, object: { metadata: { resourceVersion } } })}\n`;

function resumedPath(events) {
  return new Promise((resolve) => {
    const answers = [{ status: 200, body: Readable.from(events) }];
    const send = async ({ path }) => answers.shift() ?? new Promise(() => resolve(path));
    void watch(send, '/api/v1/nodes', { onObject() {}, onRefusal() {} });
  });
}

it("resumes the probe's watch from the newest version, so that no old event counts again", async () => {
  expect(await resumedPath([event('ADDED', '1000'), event('ADDED', '900')])).toMatch(/resourceVersion=1000$/);
});

it("starts the probe's watch afresh once its version is refused", async () => {
  expect(await resumedPath([event('ADDED', '900'), event('ERROR')])).toMatch(/resourceVersion=$/);
});
