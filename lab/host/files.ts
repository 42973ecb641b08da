import { mkdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** File contents by path. */
export type Files = Record<string, string>;

export function labPath(...parts: string[]): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kubeferry-lab', ...parts);
}

export async function writeFiles(root: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
}
