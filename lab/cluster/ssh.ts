import { appendFile, chown, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFiles } from '../host/files.js';
import { run } from '../host/process.js';
import type { Machine } from '../machine/machine.js';
import type { Layout } from './layout.js';

export const SSH_USER = 'ops';
const SSH_USER_ID = 1000;
const HOST_KEY_TYPES = ['ed25519', 'ecdsa'];

export async function generateKey(path: string, type: string): Promise<void> {
  await run(['ssh-keygen', '-q', '-t', type, '-N', '', '-C', 'kubeferry-lab', '-f', path]);
}

function hostKey(machine: Machine, type: string): string {
  return join(machine.disk, `etc/ssh/ssh_host_${type}_key`);
}

/** Gives a machine host keys of its own, and lets the cluster's identity in. */
export async function installSsh(layout: Layout, machine: Machine): Promise<void> {
  await mkdir(join(machine.disk, 'etc/ssh'), { recursive: true });
  for (const type of HOST_KEY_TYPES) await generateKey(hostKey(machine, type), type);
  const home = join(machine.disk, 'home', SSH_USER);
  await writeFiles(home, { '.ssh/authorized_keys': await readFile(`${layout.identityFile}.pub`, 'utf8') });
  for (const path of ['.', '.ssh', '.ssh/authorized_keys']) await chown(join(home, path), SSH_USER_ID, SSH_USER_ID);
}

export async function trustHost(layout: Layout, machine: Machine, host: string): Promise<void> {
  for (const type of HOST_KEY_TYPES) {
    const [algorithm, key] = (await readFile(`${hostKey(machine, type)}.pub`, 'utf8')).split(' ');
    await appendFile(layout.knownHostsFile, `${host} ${algorithm} ${key}\n`);
  }
}
