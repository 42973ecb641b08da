import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt, outputOf } from '../host/process.js';

/** Under this prefix, a command's mounts and daemons end with it. */
export const CONTAINED: readonly string[] = ['unshare', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];

const ENTER = `
cd "$1"; mount -t overlay overlay -o "lowerdir=$2,upperdir=layer,workdir=work,index=off,metacopy=off" root
script=$3; shift 3
mount -t proc proc root/proc; mount -t tmpfs tmpfs root/run; mount -t tmpfs tmpfs root/tmp
while [ $# -gt 0 ]; do mkdir -p "root$1"; mount --bind "$2" "root$1"; shift 2; done
exec env -i PATH=/usr/sbin:/usr/bin HOME=/tmp chroot root bash -euo pipefail -c "$script"`;

/**
 * Runs a build script in a root filesystem, with no network. What it changes there ends up in `folder`/layer.
 * `binds` maps paths inside to folders outside.
 */
export async function runInSandbox(
  rootfs: string,
  folder: string,
  binds: Record<string, string>,
  script: string,
): Promise<void> {
  for (const part of ['layer', 'work', 'root']) await mkdir(join(folder, part));
  const args = [folder, rootfs, script, ...Object.entries(binds).flat()];
  outputOf(`The build of ${folder}`, await attempt([...CONTAINED, '--net', 'sh', '-ec', ENTER, 'sh', ...args]));
  for (const part of ['work', 'root']) await rm(join(folder, part), { recursive: true });
}
