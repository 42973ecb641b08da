// Records a stock lab cluster's facts for the checks' tests: `npx tsx test/unit/record-facts.ts CLUSTER`.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { Cluster } from '../../activities/cluster.js';
import { gatherFacts } from '../../activities/gather-facts.js';
import { loadFleet } from '../../client/fleet-file.js';
import { open } from '../../lab/index.js';
import { Identities } from '../../remote/ssh/identities.js';
import { SshPool } from '../../remote/ssh/pool.js';

const folder = mkdtempSync(join(tmpdir(), 'kubeferry-record-'));
const fleetFile = join(folder, 'fleet.yaml');
writeFileSync(fleetFile, dump({ apiVersion: 'kubeferry/v1', clusters: [(await open(process.argv[2])).fleetEntry()] }));
const [spec] = loadFleet(fleetFile, folder).clusters;
rmSync(folder, { recursive: true });

const pool = new SshPool(new Identities());
const cluster = new Cluster(spec, [], pool, 'record');
try {
  const facts = await gatherFacts({ cluster, log: { waitingFor: console.error }, request: {} }, '1.34.3');
  // The SSH settings name this machine's files, and no check reads them.
  const portable = { ...facts, spec: { ...spec, name: 'lab', ssh: undefined } };
  writeFileSync(new URL('./recorded/stock-1.31.4.json', import.meta.url), `${JSON.stringify(portable, null, 1)}\n`);
} finally {
  await cluster.disconnect();
  await pool.close();
}
