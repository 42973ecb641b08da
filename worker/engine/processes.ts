import { execFileSync, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 15_000;

/** In a session of its own, and with none of the caller's variables but these: it outlives both. */
export function spawnDetached(
  command: string,
  args: string[],
  logFile: string,
  env: NodeJS.ProcessEnv,
): number | undefined {
  const log = openSync(logFile, 'a', 0o600);
  const { PATH, HOME, TMPDIR } = process.env;
  const child = spawn(command, args, {
    detached: true,
    stdio: ['ignore', log, log],
    cwd: '/',
    env: { PATH, HOME, TMPDIR, ...env },
  });
  // A command that cannot be run has no PID, which is how the caller learns of it.
  child.on('error', () => {}).unref();
  closeSync(log);
  return child.pid;
}

/** Whether the process is alive and has `mark` in its command line. After a reboot its PID may be anyone's. */
export function isOurs(pid: number | undefined, mark: string): pid is number {
  if (pid === undefined) return false;
  try {
    const commandLine = existsSync('/proc/self')
      ? readFileSync(`/proc/${pid}/cmdline`, 'utf8')
      : execFileSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' });
    return commandLine.includes(mark);
  } catch {
    return false;
  }
}

export async function stopProcess(
  pid: number | undefined,
  mark: string,
  signal: NodeJS.Signals = 'SIGTERM',
): Promise<void> {
  if (!isOurs(pid, mark)) return;
  try {
    process.kill(pid, signal);
  } catch {
    return;
  }
  const deadline = Date.now() + PATIENCE_MS;
  while (isOurs(pid, mark) && Date.now() < deadline) await sleep(50);
  if (signal !== 'SIGKILL') await stopProcess(pid, mark, 'SIGKILL');
}
