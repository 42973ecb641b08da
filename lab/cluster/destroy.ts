import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../host/process.js';
import { finishAll } from '../host/waiting.js';
import { foldersIn, type Layout } from './layout.js';

/** Works from any state. Mounts and networks exist only in the machines' namespaces, so they end with the processes. */
export async function destroyCluster(layout: Layout): Promise<void> {
  if (!existsSync(layout.folder)) return;
  await rm(layout.record, { force: true });
  const machines = await foldersIn(join(layout.folder, 'machines'));
  await finishAll(machines.map((name) => layout.machine(name).powerOff()));
  await run(['rm', '-rf', '--one-file-system', layout.folder]);
}
