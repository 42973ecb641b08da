import { type ChildProcessWithoutNullStreams, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { LabError } from '../errors.js';

export interface ExecResult {
  code: number;
  stdout: string;
  stderr: string;
}

export interface ExecOptions {
  stdin?: string | Uint8Array;
}

/** Commands die with this process, so that a crashed `up` cannot go on building behind the next `down`. */
function tethered(argv: readonly string[]): [string, string[]] {
  return ['setpriv', ['--pdeathsig', 'KILL', '--', ...argv]];
}

function exitCode(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal === null ? 0 : constants.signals[signal]);
}

export function start(argv: readonly string[]): ChildProcessWithoutNullStreams {
  const child = spawn(...tethered(argv));
  // A command may exit without reading its input; its exit status says whether that was a failure.
  child.stdin.on('error', () => {});
  return child;
}

export async function resultOf(child: ChildProcessWithoutNullStreams): Promise<ExecResult> {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  const [code, signal] = await once(child, 'close');
  return {
    code: exitCode(code, signal),
    stdout: Buffer.concat(stdout).toString(),
    stderr: Buffer.concat(stderr).toString(),
  };
}

/** Runs a command and reports its exit status, whatever it is. */
export function attempt(argv: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
  const child = start(argv);
  child.stdin.end(options.stdin);
  return resultOf(child);
}

/** Returns the output of a command that succeeded, and throws for one that did not. */
export function outputOf(label: string, { code, stdout, stderr }: ExecResult): string {
  if (code === 0) return stdout;
  const tails = [stdout, stderr].map((text) => text.trim().split('\n').slice(-25).join('\n'));
  throw new LabError([`${label} exited with status ${code}.`, ...tails].filter(Boolean).join('\n'));
}

export async function run(argv: readonly string[], options: ExecOptions = {}): Promise<string> {
  return outputOf(`\`${argv.join(' ').slice(0, 300)}\``, await attempt(argv, options));
}

/** Runs a command on the given streams, and returns its exit status. */
export async function runOn(argv: readonly string[], stdio: SpawnOptions['stdio']): Promise<number> {
  const [code, signal] = await once(spawn(...tethered(argv), { stdio }), 'exit');
  return exitCode(code, signal);
}
