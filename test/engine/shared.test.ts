import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { closedPort, eventually } from '../fakes/loopback.js';
import { startTemporal } from '../fakes/temporal.js';
import { makeCertificate } from '../support/certificates.js';
import { startFront } from '../support/temporal-front.js';
import { Home, MAIN } from './home.js';

const home = new Home();
const authority = makeCertificate(home.folder, 'authority');
const [server, client] = ['temporal', 'client'].map((name) => makeCertificate(home.folder, name, authority));
const plainEnv = home.env;
const undo = [];
let temporal;

beforeAll(async () => {
  temporal = await startTemporal(home.folder);
  home.writeFleet({ east: await closedPort() });
});
afterEach(() => {
  for (const each of undo.splice(0)) each();
});
afterAll(async () => {
  await temporal.stop();
  await home.remove();
});

function useService(address, env = {}) {
  home.env = {
    ...plainEnv,
    TEMPORAL_ADDRESS: address,
    KUBEFERRY_PAYLOAD_KEY: randomBytes(32).toString('base64'),
    ...env,
  };
}

async function startWorker(...args) {
  const port = await closedPort();
  const env = { ...home.env, KUBEFERRY_HOME: join(home.folder, `worker${port}`) };
  const child = spawn(process.execPath, [MAIN, 'worker', '--health', String(port), ...args], {
    cwd: '/',
    env,
    stdio: 'ignore',
  });
  undo.push(() => child.kill('SIGKILL'));
  const probe = (path) =>
    fetch(`http://127.0.0.1:${port}${path}`).then(
      ({ status }) => status,
      () => 0,
    );
  await eventually(
    'the worker',
    async () => (await probe('/readyz')) === 200 && (await home.run(['runs'])).code === 0,
    100_000,
  );
  return { child, probe };
}

/** What a command says with these variables changed. */
async function withEnv(changes, ...args) {
  const before = home.env;
  home.env = { ...before, ...changes };
  const { code, stderr } = await home.run(args).finally(() => Object.assign(home, { env: before }));
  return `${code} ${stderr}`;
}

/** The host is a closed port, so a plan that has been through a worker's step is blocked. */
async function expectPlanToRun() {
  expect(await home.run(['plan', '--to', '1.32'])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('access'),
  });
}

it('works over mutual TLS, and says when it does not', async () => {
  const front = await startFront(temporal.address, { server, clientAuthority: authority });
  undo.push(front.stop);
  useService(front.address, {
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.certFile,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_CERT: client.certFile,
    TEMPORAL_TLS_CLIENT_KEY_DATA: client.key.toString(),
  });
  const { probe } = await startWorker();
  await expectPlanToRun();
  expect(await withEnv({ TEMPORAL_TLS_CERT: '', TEMPORAL_TLS_CLIENT_KEY_DATA: '' }, 'runs')).toMatch(/^7 .*over TLS/);
  expect(await withEnv({ TEMPORAL_TLS_SERVER_NAME: 'other.test' }, 'runs')).toMatch(/^7 .*over TLS/);
  expect(await withEnv({ TEMPORAL_TLS_CLIENT_KEY_DATA: '' }, 'runs')).toMatch(/^2 .*needs its key/);
  expect(await withEnv({ TEMPORAL_TLS_DISABLE_HOST_VERIFICATION: 'true' }, 'runs')).toMatch(/^2 .*no such setting/);

  front.stop();
  expect([await probe('/readyz'), await probe('/healthz')]).toEqual([503, 200]);
}, 240_000);

it('works with an API key, and says when it is refused', async () => {
  const front = await startFront(temporal.address, { server, apiKey: 'sesame' });
  undo.push(front.stop);
  useService(front.address, {
    TEMPORAL_TLS_CA: authority.certFile,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_API_KEY: 'sesame',
  });
  await startWorker();
  await expectPlanToRun();
  for (const command of ['runs', 'worker'])
    expect(await withEnv({ TEMPORAL_API_KEY: 'wrong' }, command)).toMatch(/^7 .*refuses.*TEMPORAL_API_KEY/s);
}, 240_000);

it('says who is missing: a worker with this key, or one for the task queue', async () => {
  useService(temporal.address);
  const path = join(home.folder, 'fleet.yaml');
  const fleet = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...fleet, clusters: [{ ...fleet.clusters[0], taskQueue: 'dc-east' }] }));
  await startWorker();
  expect(await withEnv({ KUBEFERRY_PAYLOAD_KEY: randomBytes(32).toString('base64') }, 'runs')).toMatch(
    /^7 .*No worker with this payload key/,
  );
  expect(await withEnv({ KUBEFERRY_PAYLOAD_KEY: 'short' }, 'runs')).toMatch(/^2 .*32 bytes/);
  for (const command of ['runs', 'worker'])
    expect(await withEnv({ TEMPORAL_NAMESPACE: 'absent' }, command)).toMatch(/^7 .*TEMPORAL_NAMESPACE/s);
  expect(await withEnv({}, 'plan', '--to', '1.32')).toMatch(/^7 .*"dc-east", for east.*worker --task-queue dc-east/s);

  const { child } = await startWorker('--task-queue', 'dc-east');
  await expectPlanToRun();
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
}, 240_000);
