// Times `plan` on five lab nodes with a warm engine: `npm run build && npx tsx bench/plan.ts [CLUSTER]`.
// Without the name of a lab cluster at 1.31.4 that is up, it makes one, and takes it down again.
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { dump } from 'js-yaml';
import { down, open, up } from '../lab/index.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const RUNS = 5;
const BUDGET_SECONDS = 10;

const given = process.argv[2];
const name = given ?? `bench-${process.pid}`;
const folder = await mkdtemp(join(tmpdir(), 'kubeferry-bench-'));

/** Rejects unless it exits with 0, so a plan with a blocker is never timed. */
async function kubeferry(...args: string[]): Promise<void> {
  const env = { ...process.env, KUBEFERRY_HOME: join(folder, 'state') };
  await promisify(execFile)(process.execPath, [CLI, ...args], { cwd: folder, env });
}

async function measure(label: string, target: string): Promise<number> {
  const seconds: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await kubeferry('plan', '--to', target);
    seconds.push((performance.now() - start) / 1000);
  }
  const median = seconds.toSorted((a, b) => a - b)[Math.floor(RUNS / 2)] ?? 0;
  const each = seconds.map((time) => time.toFixed(1)).join(', ');
  console.log(`${label}: median ${median.toFixed(1)} s (${each}), load average ${loadavg()[0]?.toFixed(1)}`);
  return median;
}

try {
  const cluster = await (given ? open(name) : up(name, { controlPlanes: 3, workers: 2 }));
  const fleet = { apiVersion: 'kubeferry/v1', engine: 'embedded', clusters: [cluster.fleetEntry()] };
  await writeFile(join(folder, 'fleet.yaml'), dump(fleet));
  console.log(`${cluster.nodes.length} nodes on ${cpus().length} cores of ${cpus()[0]?.model}`);

  await kubeferry('plan', '--to', '1.32.3');
  await measure('Nothing to upgrade', '1.31.4');
  await measure('One hop, downloading the binaries', '1.32.3');
  // A plan takes the binaries from the staged packages where it finds them.
  await kubeferry('prepare', '--to', '1.32.3', '--yes');
  if ((await measure('One hop, without the download', '1.32.3')) >= BUDGET_SECONDS) {
    console.error(`That is over the budget of ${BUDGET_SECONDS} s.`);
    process.exitCode = 1;
  }
} finally {
  await kubeferry('engine', 'stop').finally(() => (given ? undefined : down(name)));
  await rm(folder, { recursive: true, force: true });
}
