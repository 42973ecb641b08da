import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

export const isRoot = process.getuid() === 0;

/** Whether a suite can run. Where it cannot, it says why, and fails if CI is set. */
export function canRun(possible, why) {
  if (possible) return true;
  if (process.env.CI) throw new Error(`Cannot run in CI: ${why}`);
  console.warn(`Skipped: ${why}`);
  return false;
}

/** Takes Debian packages, each with a file of it, and installs those that are missing if it may. */
export function provide(files) {
  const missing = () => Object.keys(files).filter((name) => !existsSync(files[name]));
  if (missing().length > 0 && isRoot && existsSync('/usr/bin/apt-get')) {
    // Test files run side by side, so they take turns. SYSTEMD_OFFLINE keeps the packaged sshd from being started.
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive', SYSTEMD_OFFLINE: '1' };
    const install = 'apt-get update -q && apt-get -o DPkg::Lock::Timeout=600 install -qy --no-install-recommends "$@"';
    execFileSync('flock', ['/usr/bin/apt-get', 'sh', '-c', install, 'sh', ...missing()], { env });
  }
  return canRun(missing().length === 0, `install ${missing().join(', ')} for these tests.`);
}
