import { readFileSync } from 'node:fs';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { Fault, faultInfo } from '../../model/fault.js';
import { isActive } from '../../model/run.js';
import { printable } from '../../model/text.js';
import type { Answer, Overview, Problem } from '../api.js';
import type { Engine } from './engine.js';
import { findingsOf } from './findings.js';
import type { FleetFile } from './fleet-file.js';
import { fleetView } from './fleet-view.js';
import {
  type Access,
  identify,
  ownHostOnly,
  type Signed,
  sameOriginOnly,
  strictHeaders,
  tokenHolderOnly,
} from './guards.js';
import { Offers } from './offers.js';
import { Records } from './records.js';
import { CONTROL, LANES, LOG, parse } from './requests.js';
import { runBrief, runHead, runView } from './run-view.js';
import { timelineOf } from './timeline.js';

/** They hold nothing about the fleet, and so need no token. */
const PAGE = [
  ['/', 'index.html', 'text/html'],
  ['/main.js', 'main.js', 'text/javascript'],
  ['/main.css', 'main.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

export function createApp(
  engine: Engine,
  file: FleetFile,
  access: Access,
  onBug: (error: Error) => void,
): Hono<Signed> {
  const app = new Hono<Signed>();
  app.use(strictHeaders, ownHostOnly(access), (c, next) => {
    c.header('Cache-Control', 'no-store');
    return next();
  });
  for (const [path, name, type] of PAGE) {
    const content = readFileSync(new URL(`../page/${name}`, import.meta.url), 'utf8');
    app.get(path, (c) => c.body(content, 200, { 'Content-Type': `${type}; charset=utf-8` }));
  }
  app.use('/api/*', sameOriginOnly(access), tokenHolderOnly(access), identify(access));
  app.route('/api', liveRoutes(engine, file));
  app.onError((error, c) => {
    if (!(error instanceof Fault)) onBug(error);
    const { code, message, remedy } = faultInfo(error);
    const status = code === 'usage' ? 400 : code === 'internal' ? 500 : 503;
    return c.json({ error: { code, message: printable(message), remedy } satisfies Problem }, status);
  });
  return app;
}

function liveRoutes(engine: Engine, file: FleetFile): Hono<Signed> {
  const api = new Hono<Signed>();
  const records = new Records();

  api.get('/overview', async (c) => {
    const { fleet, warnings } = file.current();
    const runs = await engine.runs();
    const active = runs.filter(({ state }) => isActive(state));
    const unserved = await Promise.all(active.map((run) => engine.warningsFor(run)));
    const heads = active.map(async (run) => runHead(run, await records.status(run), new Offers(run, c.var.signer)));
    return answer<Overview>(c, {
      ...c.var.signer,
      fleet: fleet.name ?? null,
      warnings: [...new Set([...warnings, ...unserved.flat()])],
      active: await Promise.all(heads),
      waves: await fleetView(fleet, runs, records),
    });
  });
  api.get('/runs', async (c) => answer(c, (await engine.runs()).map(runBrief)));
  api.get('/runs/:run', async (c) => {
    const run = await engine.run(c.req.param('run'));
    return answer(c, runView(run, await records.status(run), new Offers(run, c.var.signer)));
  });
  api.get('/runs/:run/findings', async (c) =>
    answer(c, await findingsOf(await engine.run(c.req.param('run')), records)),
  );
  api.get('/runs/:run/clusters/:cluster/timeline', async (c) => {
    const filter = parse(LANES, c.req.query());
    const [run, name] = [await engine.run(c.req.param('run')), c.req.param('cluster')];
    const [{ status }, book] = await Promise.all([records.cluster(run, name), records.steps(run, name)]);
    return answer(c, timelineOf(run, status, book, new Offers(run, c.var.signer), filter));
  });
  api.get('/runs/:run/clusters/:cluster/log', async (c) => {
    const filter = parse(LOG, c.req.query());
    const book = await records.steps(await engine.run(c.req.param('run')), c.req.param('cluster'));
    return answer(c, book.log(filter));
  });
  api.post('/runs/:run/controls', bodyLimit({ maxSize: 64 * 1024, onError: tooLarge }), async (c) => {
    const { failure, ...wish } = parse(CONTROL, await c.req.json().catch(() => undefined));
    await engine.control(c.req.param('run'), { ...wish, ...c.var.signer }, failure);
    return answer(c, null);
  });
  return api;
}

function tooLarge(): never {
  throw new Fault('usage', 'The request is larger than any control.', 'Nothing was done. Shorten the reason.');
}

/** The page shows markup as text, but a bidi override in a log line could still turn the words around it. */
function answer<T>(c: Context, data: T): Response {
  const plain = (_key: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  const body = JSON.stringify({ at: Date.now(), data } satisfies Answer<T>, plain);
  return c.body(body, 200, { 'Content-Type': 'application/json' });
}
