import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { LabError } from '../errors.js';
import { withLock } from './lock.js';
import { attempt, run } from './process.js';

/** The tests install programs too, under the same lock. apt's own does not wait during an update. */
const IN_TURN = ['flock', '/usr/bin/apt-get'];

/** Debian packages by the program they bring. None of them starts a service on the machine. */
const PACKAGES: Record<string, string[]> = {
  debootstrap: ['debootstrap', 'debian-archive-keyring'],
  runc: ['runc'],
  ip: ['iproute2'],
  'ssh-keygen': ['openssh-client'],
  gcc: ['gcc', 'libc6-dev'],
  curl: ['curl', 'ca-certificates'],
};
const INOTIFY_PER_NODE = 20;

/** Says why the lab cannot run on this machine, if it cannot. */
export function labUnavailable(): string | undefined {
  if (process.platform !== 'linux') return `the lab needs Linux, and this is ${process.platform}`;
  if (process.arch !== 'x64') return `the lab needs x86-64, and this is ${process.arch}`;
  if (process.getuid?.() !== 0) return 'the lab needs root, to create namespaces and mounts';
  return undefined;
}

export function requireLab(): void {
  const reason = labUnavailable();
  if (reason !== undefined) throw new LabError(`Cannot run here: ${reason}.`, 'Run it as root on x86-64 Linux.');
}

export function hasProgram(name: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, name)));
}

export function installPrograms(): Promise<void> {
  return withLock('programs', async () => {
    const missing = Object.entries(PACKAGES).filter(([program]) => !hasProgram(program));
    if (missing.length === 0) return;
    if (!hasProgram('apt-get')) {
      const names = missing.map(([program]) => program).join(', ');
      throw new LabError(`The lab needs ${names}, and there is no apt-get here.`, 'Install them and try again.');
    }
    const packages = missing.flatMap(([, names]) => names);
    console.error(`lab: installing ${packages.join(', ')}`);
    // One broken third-party source fails the update, although the install can still succeed.
    await attempt([...IN_TURN, 'apt-get', 'update']);
    await run([
      ...IN_TURN,
      'env',
      'DEBIAN_FRONTEND=noninteractive',
      'apt-get',
      'install',
      '-qy',
      '--no-install-recommends',
      ...packages,
    ]);
  });
}

/** The limit is shared by all nodes, and a kubelet that hits it fails with a misleading "too many open files". */
export async function checkInotify(nodes: number): Promise<void> {
  const limit = Number(await readFile('/proc/sys/fs/inotify/max_user_instances', 'utf8'));
  const needed = (nodes + 1) * INOTIFY_PER_NODE;
  if (limit >= needed) return;
  throw new LabError(
    `${nodes} lab nodes need about ${needed} inotify instances, and this machine allows ${limit}.`,
    `Raise the limit (sysctl fs.inotify.max_user_instances=${Math.max(1024, needed)}), or run fewer nodes.`,
  );
}
