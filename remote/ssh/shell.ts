import { PassThrough } from 'node:stream';
import { Fault } from '../../model/fault.js';
import { scrub, tail } from '../../model/text.js';
import type { Command } from './connection.js';

// Printed before anything else. What precedes it is a banner, and its absence means that the script never started.
const MARKER = '--kubeferry--\n';

/**
 * The command that reads a script from the first line of stdin: nothing of it shows in a process list, the login shell
 * never parses it, and one that was cut off on the way does not run. The rest of stdin is the script's own.
 * It has no backslash, "!" or line break, so it means the same to sh, csh and fish.
 */
export function runner(before = ''): string {
  return `bash -c '${before}read -r s && eval "$(echo "$s" | base64 -d)"'`;
}

export function lineFor(script: string): string {
  return `${Buffer.from(script).toString('base64')}\n`;
}

/** A `runner` on a host, and what it prints. */
export class Shell {
  /** What the script prints, without what the login printed before it. */
  readonly stdout: PassThrough;
  private greeting: Buffer | undefined = Buffer.alloc(0);
  private stderr = '';

  constructor(
    readonly command: Command,
    private readonly user: string,
  ) {
    this.stdout = new PassThrough({
      transform: (chunk: Buffer, _encoding, next) => next(null, this.afterMarker(chunk)),
    });
    command.stdout.pipe(this.stdout);
    command.stderr.on('data', (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk.toString()).slice(-8192);
    });
  }

  get started(): boolean {
    return this.greeting === undefined;
  }

  get errorOutput(): string {
    return scrub(this.stderr);
  }

  forgetErrorOutput(): void {
    this.stderr = '';
  }

  run(script: string): void {
    this.command.stdin.write(lineFor(`printf %s '${MARKER}'\n${script}`));
  }

  endOutput(): void {
    this.command.stdout.unpipe(this.stdout).resume();
    this.stdout.end();
  }

  /** Why the script never started. */
  refusal(code: number): Fault {
    const { user } = this;
    const said = this.errorOutput.trim() || scrub(String(this.greeting ?? '')).trim();
    const cause = tail(said, 2).replaceAll('\n', ' ') || `exit status ${code}`;
    if (user === 'root') {
      const remedy = 'Let root run bash over SSH, with no forced command, or set ssh.user to one who has sudo.';
      return new Fault('credentials', `root logs in, but cannot run a command: ${cause}`, remedy);
    }
    return new Fault(
      'sudo',
      `${user} cannot become root with sudo: ${cause}`,
      `If sudo wants a password, set ssh.sudoPasswordEnv. Or put "${user} ALL=(ALL) NOPASSWD:ALL" in a file under /etc/sudoers.d.`,
    );
  }

  private afterMarker(chunk: Buffer): Buffer | undefined {
    if (this.greeting === undefined) return chunk;
    const seen: Buffer = Buffer.concat([this.greeting.subarray(-1024), chunk]);
    const at = seen.indexOf(MARKER);
    this.greeting = at < 0 ? seen : undefined;
    return at < 0 ? undefined : seen.subarray(at + MARKER.length);
  }
}
