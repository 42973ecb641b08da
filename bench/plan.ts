// Times `plan` on five lab nodes with a warm engine: `npm run build && npx tsx bench/plan.ts [CLUSTER]`.
// Without the name of a lab cluster at 1.31.4 that is up, it makes one, and takes it down again.
import { cpus } from 'node:os';
import { down, open, up } from '../lab/index.js';
import { Operator } from './operator.js';

const given = process.argv[2];
const name = given ?? `bench-${process.pid}`;
const cluster = await (given ? open(name) : up(name, { controlPlanes: 3, workers: 2 }));
const operator = new Operator(cluster);

async function measure(label: string, target: string): Promise<void> {
  console.log(`${label}: median ${(await operator.seconds('plan', '--to', target)).toFixed(1)} s`);
}

try {
  console.log(`${cluster.nodes.length} nodes on ${cpus().length} cores of ${cpus()[0]?.model}`);
  await operator.run('plan', '--to', '1.32.3');
  await measure('Nothing to upgrade', '1.31.4');
  await measure('One hop, downloading the binaries', '1.32.3');
  // A plan takes the binaries from the staged packages where it finds them.
  await operator.run('prepare', '--to', '1.32.3', '--yes');
  await measure('One hop, without the download', '1.32.3');
} finally {
  await operator.leave().finally(() => (given ? undefined : down(name)));
}
