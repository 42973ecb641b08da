import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { labPath } from './files.js';
import { outputOf, resultOf, start } from './process.js';

/** Excludes other processes as well as this one. The kernel frees the lock on a crash, so it is never stale. */
export async function withLock<T>(name: string, action: () => Promise<T>): Promise<T> {
  // Private, because the lab's folder holds keys and root filesystems with setuid programs.
  await mkdir(labPath(), { recursive: true, mode: 0o700 });
  await mkdir(labPath('locks'), { recursive: true });
  const holder = start(['flock', '--no-fork', labPath('locks', name), 'sh', '-c', 'echo held; exec cat']);
  const released = resultOf(holder);
  await Promise.race([once(holder.stdout, 'data'), released.then((result) => outputOf(`Locking ${name}`, result))]);
  try {
    return await action();
  } finally {
    holder.stdin.end();
    await released;
  }
}
