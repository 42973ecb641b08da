import { type Duplex, PassThrough, type Readable, type Writable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ClientChannel } from 'ssh2';
import { Fault, systemCode } from '../model/fault.js';
import { scrub, tail } from '../model/text.js';
import { Records, script } from './script.js';
import type { SshPool } from './ssh/pool.js';
import type { SshRoute } from './ssh/route.js';

// The script travels as the first line of stdin: nothing of it shows in a process list, the login shell never parses
// it, and one that was cut off on the way does not run. The rest of stdin is the script's own.
const RUNNER = `bash -c 'read -r s && eval "$(echo "$s" | base64 -d)"'`;
// Printed as root before anything else. What precedes it is a banner, and its absence means that sudo refused.
const MARKER = '--kubeferry--\n';
export const TRY_AGAIN = 75;

/** A script that runs for as long as its SSH session. */
export interface Session {
  stdin: Writable;
  stdout: Readable;
  /** Rejects unless the script exits with 0. */
  done: Promise<void>;
  close(): void;
}

/** Root on one machine. What changes the machine belongs in a `Job`, which outlives the connection. */
export class Host {
  constructor(
    readonly name: string,
    private readonly route: SshRoute,
    private readonly pool: SshPool,
    private readonly scope: string,
  ) {}

  async run(text: string, timeoutMs = 120_000): Promise<Records> {
    const session = await this.start(text, timeoutMs);
    session.stdin.end();
    const [output] = await Promise.all([readText(session.stdout), session.done]);
    return new Records(output);
  }

  /** Undefined for a file that does not exist. */
  async readFiles(paths: readonly string[]): Promise<(string | undefined)[]> {
    const records = await this.run(script('read-files', { FILES: paths }));
    return paths.map((_path, index) => records.get(String(index)));
  }

  /** A script's output. It throws at the end if the script failed, so a part never passes for the whole. */
  async *download(text: string): AsyncGenerator<Uint8Array> {
    const session = await this.start(text);
    session.stdin.end();
    try {
      yield* session.stdout;
      await session.done;
    } finally {
      session.close();
    }
  }

  async upload(text: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    const session = await this.start(text);
    session.stdout.resume();
    const sent = pipeline(content, session.stdin).catch((error: unknown) => {
      // When the host stops reading, its exit status says why.
      if (!systemCode(error)?.startsWith('ERR_STREAM_')) throw error;
    });
    try {
      await Promise.race([session.done, sent.then(() => session.done)]);
    } finally {
      session.close();
    }
  }

  async tunnel(host: string, port: number): Promise<Duplex> {
    return (await this.pool.connection(this.scope, this.route)).tunnel(host, port);
  }

  async start(text: string, timeoutMs = 3_600_000): Promise<Session> {
    const connection = await this.pool.connection(this.scope, this.route);
    const channel = await connection.exec(this.route.user === 'root' ? RUNNER : `sudo -n -- ${RUNNER}`);
    channel.write(`${Buffer.from(`printf %s '${MARKER}'\n${text}`).toString('base64')}\n`);

    const { stdout, started } = afterMarker(channel);
    let stderr = '';
    channel.stderr.on('data', (chunk: Buffer) => {
      stderr = (stderr + chunk.toString()).slice(-8192);
    });
    const close = (): void => {
      // ssh2 reports a channel closed only once its output has been read.
      channel.unpipe().resume().close();
    };
    const done = new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(this.interrupted(`gave no result in ${timeoutMs / 1000} s`));
        close();
      }, timeoutMs).unref();
      channel.on('error', reject);
      channel.once('close', (code?: number | null) => {
        clearTimeout(timer);
        if (code === 0 && started()) resolve();
        else reject(this.failure(code, started(), scrub(stderr)));
      });
    });
    done.catch(() => stdout.end());
    const stdin = new PassThrough();
    stdin.pipe(channel);
    channel.once('close', () => stdin.destroy());
    return { stdin, stdout, done, close };
  }

  private failure(code: number | null | undefined, started: boolean, stderr: string): Fault {
    if (typeof code !== 'number') return this.interrupted('was cut off');
    const { user } = this.route;
    if (!started) {
      return new Fault(
        'sudo',
        `${user} cannot become root with sudo: ${tail(stderr, 2).replaceAll('\n', ' ') || `exit status ${code}`}`,
        `Allow it without a password: put "${user} ALL=(ALL) NOPASSWD:ALL" in a file under /etc/sudoers.d.`,
      );
    }
    const message = `A command on ${this.name} failed with exit status ${code}: ${tail(stderr, 1)}`;
    const evidence = [{ title: 'Its error output', text: tail(stderr, 15) }];
    return new Fault('command', message, 'Correct the cause on the host.', { passing: code === TRY_AGAIN, evidence });
  }

  private interrupted(how: string): Fault {
    const remedy = 'Check the host and the network on the way to it.';
    return new Fault('unreachable', `A command on ${this.name} ${how}.`, remedy, { passing: true });
  }
}

function afterMarker(channel: ClientChannel): { stdout: PassThrough; started(): boolean } {
  let before: Buffer | undefined = Buffer.alloc(0);
  const stdout = new PassThrough({
    transform(chunk: Buffer, _encoding, next) {
      if (before === undefined) return next(null, chunk);
      const seen: Buffer = Buffer.concat([before.subarray(-MARKER.length), chunk]);
      const at = seen.indexOf(MARKER);
      before = at < 0 ? seen : undefined;
      next(null, at < 0 ? undefined : seen.subarray(at + MARKER.length));
    },
  });
  channel.pipe(stdout);
  return { stdout, started: () => before === undefined };
}
