// Brings up a small cluster, upgrades it with the built CLI, and takes everything down again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dump } from 'js-yaml';
import { LabError } from './errors.js';
import { down, labUnavailable, up } from './index.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const NAME = `demo-${process.pid}`;

async function kubeferry(folder: string, ...args: string[]): Promise<number> {
  console.error(`\n$ kubeferry ${args.join(' ')}`);
  const env = { ...process.env, KUBEFERRY_HOME: join(folder, 'state') };
  const [code] = await once(spawn(process.execPath, [CLI, ...args], { cwd: folder, env, stdio: 'inherit' }), 'close');
  return code ?? 1;
}

async function demo(folder: string): Promise<number> {
  console.error('Starting a kubeadm cluster at 1.31.4. The first time, this also builds the lab.');
  const cluster = await up(NAME);
  const fleet = {
    apiVersion: 'kubeferry/v1',
    engine: 'embedded',
    clusters: [{ ...cluster.fleetEntry(), name: 'demo' }],
  };
  await writeFile(join(folder, 'fleet.yaml'), dump(fleet));

  const web = await cluster.watchWeb();
  const code = await kubeferry(folder, 'upgrade', '--to', '1.32.3', '--yes');
  const { requests, failures } = await web.stop();
  if (code !== 0) return code;
  console.log(`\n${await cluster.kubectl(['get', 'nodes'])}`);
  console.log(`A client called the web Service ${requests} times meanwhile, and ${failures} calls failed.`);
  return kubeferry(folder, 'backup', 'list');
}

const unavailable = labUnavailable();
if (unavailable) {
  console.error(`The demo runs on the lab, which cannot run here: ${unavailable}`);
  process.exit(1);
}

// Ctrl-C ends the command under way, and the demo then tidies up.
process.on('SIGINT', () => {});
const folder = await mkdtemp(join(tmpdir(), 'kubeferry-demo-'));
try {
  process.exitCode = await demo(folder);
} catch (error) {
  if (!(error instanceof LabError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await kubeferry(folder, 'engine', 'stop');
  await down(NAME);
  await rm(folder, { recursive: true, force: true });
}
