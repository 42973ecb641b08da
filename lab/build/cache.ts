import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { labPath } from '../host/files.js';
import { withLock } from '../host/lock.js';

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/**
 * Returns the folder that `build` fills, building it at most once across all processes.
 * `recipe` must hold everything that the result depends on, including the folders of other builds.
 */
export async function cached(name: string, recipe: unknown, build: (folder: string) => Promise<void>): Promise<string> {
  const key = `${name}-${sha256(JSON.stringify(recipe)).slice(0, 12)}`;
  const folder = labPath('builds', key);
  if (existsSync(folder)) return folder;
  await withLock(key, async () => {
    if (existsSync(folder)) return;
    console.error(`lab: building ${name}`);
    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial, { recursive: true });
    await build(partial);
    await rename(partial, folder);
  });
  return folder;
}
