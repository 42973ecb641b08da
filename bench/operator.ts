import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { LabCluster } from '../lab/cluster/lab-cluster.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

/** The built command, with a fleet file for one lab cluster and an engine of its own. */
export class Operator {
  private readonly folder = mkdtempSync(join(tmpdir(), 'kubeferry-bench-'));

  constructor(cluster: LabCluster, settings: object = {}) {
    const fleet = {
      apiVersion: 'kubeferry/v1',
      engine: 'embedded',
      clusters: [{ ...cluster.fleetEntry(), ...settings }],
    };
    writeFileSync(join(this.folder, 'fleet.yaml'), JSON.stringify(fleet));
  }

  /** Rejects unless it exits with 0, so what has failed is never timed. */
  async run(...args: string[]): Promise<string> {
    const env = { ...process.env, KUBEFERRY_HOME: join(this.folder, 'state') };
    const options = { cwd: this.folder, env, maxBuffer: 2 ** 28 };
    return (await promisify(execFile)(process.execPath, [CLI, ...args], options)).stdout;
  }

  /** The median of five runs. */
  async seconds(...args: string[]): Promise<number> {
    const all: number[] = [];
    for (let run = 0; run < 5; run++) all.push(await timed(() => this.run(...args)));
    return median(all);
  }

  async leave(): Promise<void> {
    await this.run('engine', 'stop');
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
