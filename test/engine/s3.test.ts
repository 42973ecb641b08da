import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { claimExecution } from '../../activities/runtime/claim.js';
import { identify } from '../../store/identity.js';
import { openStore } from '../../store/open.js';
import { ClusterRecords } from '../../store/run-records.js';
import { S3Store } from '../../store/s3.js';
import { s3For } from '../../store/s3-client.js';
import { download } from '../../worker/engine/temporal-binary.js';
import { closedPort, eventually } from '../fakes/loopback.js';
import { makeCertificate } from '../support/certificates.js';
import { startProxy } from '../support/proxy.js';
import { findSeaweed, startS3 } from '../support/services.js';
import { Home } from './home.js';

describe.skipIf(!findSeaweed())('the store on a real S3 server', () => {
  let s3;
  let store;
  beforeAll(async () => {
    s3 = await startS3();
    Object.assign(process.env, s3.env);
    store = openStore(s3.store);
  });
  afterAll(() => s3?.stop());

  function forward(incoming, response) {
    const { url: path, method, headers } = incoming;
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(s3.store.endpoint, { path, method, headers }, pass));
  }

  async function serve(server) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return server.address().port;
  }

  it('keeps any key inside its prefix, lists it as it was given, and removes nothing beside it', async () => {
    const parts = ['', '..', '%2E', 'a/b', 'a', 'a b+c', 'ü&<x>'].sort();
    for (const part of parts) await store.put(['keys', part, 'leaf'], part);
    await store.put(['keys2'], 'beside');
    expect(await store.list(['keys'])).toEqual(parts);
    expect(await Promise.all(parts.map((part) => store.get(['keys', part, 'leaf'])))).toEqual(parts);
    await store.remove(['keys']);
    expect([await store.get(['keys', 'a', 'leaf']), await store.get(['keys2'])]).toEqual([undefined, 'beside']);
  });

  it("reads many nodes' progress from a digest, and fetches only what has changed since", async () => {
    const store = openStore({ ...s3.store, url: 's3://fleet/digest' });
    const records = new ClusterRecords(store, 'digested', 'c');
    const save = (node, step) =>
      records.saveProgress({
        format: 1,
        id: 'i',
        cluster: 'c',
        node,
        step,
        state: 'done',
        startedAt: new Date().toISOString(),
      });
    const put = vi.spyOn(store, 'put');
    const digests = () => put.mock.calls.filter(([key]) => key.at(-1) === 'progress-digest.json').length;
    const nodes = Array.from({ length: 220 }, (_, index) => `w${index}`);
    for (const node of nodes) await save(node, 'prepull');
    for (let steps = 0; steps < 200; steps++) await records.digestProgress('w0');
    expect(digests(), 'after many steps on one node').toBe(0);
    await Promise.all(nodes.map((node) => records.digestProgress(node)));
    expect(digests(), 'after steps that end at once').toBe(1);

    await Promise.all([save('w7', 'drain'), save('late', 'drain')]);
    const drained = async () =>
      (await records.progress()).filter(({ step }) => step === 'drain').map(({ node }) => node);
    const get = vi.spyOn(store, 'get');
    onTestFinished(() => get.mockRestore());
    expect([await drained(), get.mock.calls.length]).toEqual([['late', 'w7'], 3]);

    await store.put(['runs', 'digested', 'clusters', 'c', 'progress-digest.json'], 'damaged');
    expect([await drained(), (await records.progress()).length]).toEqual([['late', 'w7'], 221]);
  });

  it('downloads a large document again only when it has changed', async () => {
    const { client } = await s3For(s3.store);
    const send = vi.spyOn(client, 'send');
    onTestFinished(() => send.mockRestore());
    const read = async () => [
      await store.get(['large']),
      send.mock.settledResults.at(-1).value.$metadata.httpStatusCode,
    ];
    const [first, second] = ['a', 'b'].map((letter) => letter.repeat(100_000));
    await store.put(['large'], first);
    expect([await read(), await read()]).toEqual([
      [first, 200],
      [first, 304],
    ]);
    await store.put(['large'], second);
    expect(await read()).toEqual([second, 200]);
    await store.remove(['large']);
    expect(await read()).toEqual([undefined, 404]);
  });

  it("reads the store's ID and a workflow's claim once for many steps, and still refuses a copy", async () => {
    const spec = { ...s3.store, url: 's3://fleet/claims' };
    spec.id = await identify(openStore(spec));
    const step = async (runId) => {
      const opened = openStore(spec);
      await claimExecution(opened, 'token', { workflowId: 'run', runId });
      await opened.put(['step'], 'done');
    };
    await step('first');
    const get = vi.spyOn(S3Store.prototype, 'get');
    onTestFinished(() => get.mockRestore());
    await step('first');
    expect(get).not.toHaveBeenCalled();
    await expect(step('copy')).rejects.toThrow('a copy of an old one');
  });

  it('lets exactly one of several writers create an object', async () => {
    const created = await Promise.all(['a', 'b', 'c', 'd'].map((text) => store.create(['once'], text)));
    expect(created.filter(Boolean)).toHaveLength(1);
    expect(await store.get(['once'])).toBe('abcd'[created.indexOf(true)]);
  });

  it('streams an object of several parts, and keeps it when the next write is cut off', async () => {
    const chunks = Array.from({ length: 20 }, () => randomBytes(2 ** 20));
    async function* cutOff() {
      yield* chunks.toReversed();
      throw new Error('cut off');
    }
    await store.put(['big'], chunks);
    await expect(store.put(['big'], cutOff())).rejects.toThrow('cut off');
    expect((await buffer(store.read(['big']))).equals(Buffer.concat(chunks))).toBe(true);
  });

  it('tells a missing bucket and a closed port from a missing object', async () => {
    await expect(openStore({ ...s3.store, url: 's3://absent' }).get(['a'])).rejects.toThrow('NoSuchBucket');
    const closed = openStore({ ...s3.store, endpoint: `http://127.0.0.1:${await closedPort()}` });
    await expect(closed.get(['a'])).rejects.toMatchObject({ info: { code: 'store', passing: true } });
  });

  it('sends a checksum with every write, as a bucket with object lock demands, and passes on what the service says', async () => {
    const strict = createServer((request, response) => {
      if (request.method !== 'PUT' || request.headers['content-md5']) return forward(request, response);
      response
        .writeHead(400)
        .end('<Error><Code>InvalidRequest</Code><Message>Content-MD5 is required</Message></Error>');
    });
    const locked = openStore({ ...s3.store, endpoint: `http://127.0.0.1:${await serve(strict)}` });
    await locked.put(['locked', 'small'], 'text');
    await locked.put(['locked', 'large'], [Buffer.alloc(9 * 2 ** 20)]);
    expect(await locked.list(['locked'])).toEqual(['large', 'small']);
    await expect(openStore({ ...s3.store, url: 's3://absent' }).get(['a'])).rejects.toThrow(
      /HTTP 404\): .*does not exist/,
    );
  });

  it('reads the credentials file again when it changes', async () => {
    const { folder } = new Home();
    onTestFinished(() => vi.unstubAllEnvs() && rmSync(folder, { recursive: true }));
    const file = join(folder, 'credentials');
    vi.stubEnv('AWS_ACCESS_KEY_ID', undefined).stubEnv('AWS_SHARED_CREDENTIALS_FILE', file);
    const give = (secret) =>
      writeFileSync(
        file,
        `[default]\naws_access_key_id=${s3.env.AWS_ACCESS_KEY_ID}\naws_secret_access_key=${secret}\n`,
      );
    give('expired');
    await expect(store.get(['a'])).rejects.toThrow('HTTP 403');
    give(s3.env.AWS_SECRET_ACCESS_KEY);
    expect(await store.get(['a'])).toBeUndefined();
  });

  it('serves a run, its webhook and a download behind a proxy and a private CA', async () => {
    const [home, proxy] = [await Home.withTemporal(), await startProxy()];
    onTestFinished(() => home.remove().then(proxy.stop));
    const authority = makeCertificate(home.folder, 'authority');
    const certificate = makeCertificate(home.folder, 'service', authority);
    const notices = [];
    const port = await serve(
      createSecureServer(certificate, async (request, response) => {
        if (request.url === '/release') return response.end('a program');
        if (request.url !== '/hook') return forward(request, response);
        notices.push((await json(request)).event);
        response.end();
      }),
    );
    const service = `https://127.0.0.1:${port}`;
    home.writeFleet({ a: await closedPort() });
    const path = join(home.folder, 'fleet.yaml');
    const more = { store: { ...s3.store, endpoint: service }, notify: [{ webhookEnv: 'HOOK' }] };
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...more }));
    // The engine is started by a shell that knows of neither.
    await home.run(['runs']);
    Object.assign(home.env, s3.env, { HOOK: `${service}/hook`, HTTPS_PROXY: proxy.url });
    expect((await home.run(['backup', 'create'])).stderr).toContain('store.caFile');
    home.env.NODE_EXTRA_CA_CERTS = 'authority.crt';
    const before = proxy.asked.length;
    const { code, stderr } = await home.run(['backup', 'create']);
    expect(code, stderr).toBe(4);
    await eventually('a notice', () => notices.length > 0);
    expect(proxy.asked.length).toBeGreaterThan(before + 2);

    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('HTTPS_PROXY', proxy.url)
      .stubEnv('https_proxy', proxy.url)
      .stubEnv('NODE_EXTRA_CA_CERTS', authority.certFile);
    const sum = createHash('sha256').update('a program').digest('hex');
    expect(String(await download(new URL(`${service}/release`), sum))).toBe('a program');
    await expect(download(new URL(`${service}/release`), '00')).rejects.toThrow('pinned checksum');
    vi.stubEnv('NODE_EXTRA_CA_CERTS', undefined);
    expect(await openStore({ ...more.store, caFile: authority.certFile }).list(['runs'])).toHaveLength(1);
  }, 300_000);

  it("serves an embedded engine, which is handed the command's credentials and stores none", async () => {
    const home = await Home.withTemporal();
    try {
      home.writeFleet({ a: await closedPort() });
      const path = join(home.folder, 'fleet.yaml');
      writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), store: s3.store }));
      Object.assign(home.env, s3.env, { AWS_SECRET_ACCESS_KEY: 'wrong' });
      expect((await home.run(['plan', '--to', '1.32'])).stderr).toMatch(/HTTP 403.*AWS_ACCESS_KEY_ID/s);
      Object.assign(home.env, s3.env);
      expect(await home.run(['plan', '--to', '1.32'])).toMatchObject({ code: 3, stderr: '' });
      expect(readFileSync(join(home.state, 'variables'), 'utf8')).toBe('AWS_*\n');
    } finally {
      await home.remove();
    }
  });
});
