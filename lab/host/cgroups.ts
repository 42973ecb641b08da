import { existsSync } from 'node:fs';
import { readFile, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt } from './process.js';
import { waitFor } from './waiting.js';

const ROOT = '/sys/fs/cgroup';

export function hasCgroupV2(): boolean {
  return existsSync(join(ROOT, 'cgroup.controllers'));
}

async function killMembers(cgroup: string): Promise<void> {
  const pids = (await readFile(join(cgroup, 'cgroup.procs'), 'utf8')).split('\n').map(Number);
  // Zero stands for a process in a PID namespace that we cannot see.
  for (const pid of pids.filter((pid) => pid > 0)) process.kill(pid, 'SIGKILL');
}

/** Searches by name, because a cgroup nests under whichever process created it, and runc forgets it in a crash. */
export function removeCgroups(pattern: string): Promise<void> {
  return waitFor(`the cgroups ${pattern} to empty`, 60, async () => {
    // find complains when another cluster's cgroup vanishes under it, which is of no concern here.
    const { stdout } = await attempt([
      'find',
      ROOT,
      '-depth',
      '-type',
      'd',
      '(',
      '-name',
      pattern,
      '-o',
      '-path',
      `*/${pattern}/*`,
      ')',
    ]);
    const cgroups = stdout.split('\n').filter(Boolean);
    await Promise.allSettled(cgroups.map(killMembers));
    for (const cgroup of cgroups) await rmdir(cgroup);
  });
}
