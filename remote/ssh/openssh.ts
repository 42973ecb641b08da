import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { Duplex, PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fault } from '../../model/fault.js';
import { hostAndPort } from '../../model/fleet/address.js';
import { ANSWER_TIMEOUT_MS, type Command, Connection } from './connection.js';
import { forwardingForbidden, unreachable } from './faults.js';
import type { OpenSshLogin } from './login.js';
import { lastWords, loginFault } from './openssh-faults.js';
import { LOGGED_IN, type Master, prepareKnownHosts, startMaster, viaMaster } from './openssh-master.js';

// ssh limits the wait for the server's greeting. This also covers a slow ProxyCommand, agent or key.
const LOGIN_TIMEOUT_MS = 60_000;
// What ssh exits with for a failure of its own, and for a command that a signal ended.
const NO_STATUS = 255;
const TUNNEL_REFUSED = 'Stdio forwarding request failed';
// The master's stderr is another pipe than the one on which an event is seen, and may be read later.
const LOG_DELAY_MS = 100;

/** A connection by the system's ssh: one master logs in, and each command or tunnel is an ssh that uses its socket. */
export class OpenSshConnection extends Connection {
  private log = '';

  private constructor(
    private readonly login: OpenSshLogin,
    private readonly master: Master,
  ) {
    const address = hostAndPort(login.host, login.port);
    super(login.route.host.toLowerCase() === login.host ? address : `${login.route.host} (${address})`, login.user);
    master.process.stdin.on('error', () => {});
    master.process.stderr.on('data', (chunk: Buffer) => {
      this.log = (this.log + chunk.toString()).slice(-16_384);
    });
  }

  /** ssh takes one agent, so each has its turn. */
  static async open(
    login: OpenSshLogin,
    [agent, ...otherAgents]: readonly string[],
    through?: OpenSshConnection,
  ): Promise<OpenSshConnection> {
    prepareKnownHosts(login);
    const connection = new OpenSshConnection(login, startMaster(login, agent, through?.master.socket));
    try {
      await connection.handshake(through);
      return connection;
    } catch (error) {
      if (otherAgents.length === 0 || !connection.log.includes('Permission denied (')) throw error;
      return OpenSshConnection.open(login, otherAgents, through);
    }
  }

  private handshake(through?: OpenSshConnection): Promise<void> {
    const { process: master } = this.master;
    return new Promise((resolve, reject) => {
      let ready = false;
      const timer = setTimeout(() => {
        this.close(unreachable(`Cannot connect to ${this.label} over SSH: no login in ${LOGIN_TIMEOUT_MS / 1000} s.`));
      }, LOGIN_TIMEOUT_MS).unref();
      this.onLoss((fault) => {
        clearTimeout(timer);
        reject(fault);
      });
      if (through) {
        this.onLoss(through.hold());
        this.onLoss(through.onLoss((fault) => this.close(fault)));
      }
      master.on('error', (error) => this.close(unreachable(`Cannot start ssh for ${this.label}: ${error.message}.`)));
      master.once('exit', async () => {
        if (ready) return this.close(this.lossFault(lastWords(this.log.trimEnd().split('\n').at(-1) ?? '')));
        await sleep(LOG_DELAY_MS);
        const destination = hostAndPort(this.login.host, this.login.port);
        const refused = this.log.includes(TUNNEL_REFUSED) ? through?.tunnelFault(destination) : undefined;
        this.close(refused ?? loginFault(this.login, this.label, this.log));
      });
      master.stdout.on('data', (chunk: Buffer) => {
        if (ready || !chunk.includes(LOGGED_IN)) return;
        const forgotten = this.log.match(/^Failed to add the host to the list of known hosts \((.*)\)/m)?.[1];
        if (forgotten)
          this.close(new Fault('host-key', `Cannot add ${this.label} to ${forgotten}.`, 'Make it writable.'));
        ready = true;
        this.log = '';
        clearTimeout(timer);
        this.watchIdleness();
        resolve();
      });
    });
  }

  protected async startCommand(command: string): Promise<Command> {
    const client = this.client(['-T', '-e', 'none', '--', 'host', command]);
    const stdout = client.stdout.pipe(new PassThrough());
    const ended = new Promise<number | undefined>((resolve, reject) => {
      const stopListening = this.onLoss(reject);
      client.on('error', (error) => reject(unreachable(`Cannot start ssh for ${this.label}: ${error.message}.`)));
      client.once('close', async (code) => {
        // If the master is going, the pool should know before the caller tries again.
        if (code === NO_STATUS) await sleep(LOG_DELAY_MS);
        else if (!stdout.readableEnded && !stdout.destroyed)
          await new Promise((read) => stdout.once('end', read).once('close', read));
        stopListening();
        resolve(code === null || code === NO_STATUS ? undefined : code);
      });
    });
    const close = (): void => {
      stop(client);
      stdout.destroy();
    };
    return { stdin: client.stdin, stdout, stderr: client.stderr, ended, close };
  }

  tunnel(host: string, port: number): Promise<Duplex> {
    const destination = hostAndPort(host, port);
    return new Promise((resolve, reject) => {
      if (this.lost) throw this.lost;
      // Only with -v does ssh say that the other end has answered.
      const client = this.client(['-v', '-W', destination, '--', 'host']);
      const stream = streamOf(client);
      const fail = (fault: Fault): void => {
        reject(fault);
        stream.destroy(fault);
      };
      const timer = setTimeout(() => {
        fail(
          unreachable(`Cannot reach ${destination} from ${this.label}: no answer in ${ANSWER_TIMEOUT_MS / 1000} s.`),
        );
      }, ANSWER_TIMEOUT_MS).unref();
      stream.once('close', this.hold()).once('close', this.onLoss(fail));
      let said = '';
      let open = false;
      client.stderr.on('data', (chunk: Buffer) => {
        said += chunk.toString();
        if (open || !said.includes('master session id')) return;
        open = true;
        clearTimeout(timer);
        resolve(stream);
      });
      client.on('error', (error) => fail(unreachable(`Cannot start ssh for ${this.label}: ${error.message}.`)));
      client.once('close', async () => {
        clearTimeout(timer);
        if (open) return;
        await sleep(LOG_DELAY_MS);
        fail(said.includes(TUNNEL_REFUSED) ? this.tunnelFault(destination) : this.lossFault(lastWords(said)));
      });
    });
  }

  protected destroy(): void {
    this.master.process.stdin.end();
  }

  /** Only the master is told why a tunnel was refused. */
  private tunnelFault(destination: string): Fault {
    const cause = [...this.log.matchAll(/^channel \d+: open failed: (.*)/gm)].at(-1)?.[1] ?? 'it was refused';
    if (cause.startsWith('administratively prohibited')) return forwardingForbidden(this.label, destination);
    return unreachable(`Cannot reach ${destination} from ${this.label}: ${lastWords(cause)}.`);
  }

  private client(args: string[]): ChildProcessWithoutNullStreams {
    // Detached, so that a Ctrl-C meant for a worker in the foreground does not cut its commands off first.
    const client = spawn('ssh', [...viaMaster(this.master.socket), ...args], { detached: true });
    // When the host stops reading, the exit status says why.
    for (const stream of [client.stdin, client.stdout, client.stderr]) stream.on('error', () => {});
    client.once(
      'close',
      this.onLoss(() => client.kill('SIGKILL')),
    );
    return client;
  }
}

/** The master holds copies of the client's pipes, and lets the session go once they are closed. */
function stop(client: ChildProcessWithoutNullStreams): void {
  client.kill('SIGKILL');
  for (const stream of [client.stdin, client.stdout, client.stderr]) stream.destroy();
}

function streamOf(client: ChildProcessWithoutNullStreams): Duplex {
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => void client.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => void client.stdin.write(chunk, () => done()),
    final(done) {
      client.stdin.end();
      done();
    },
    destroy(error, done) {
      stop(client);
      done(error);
    },
  });
  client.stdout.on('data', (chunk: Buffer) => stream.push(chunk) || client.stdout.pause());
  client.stdout.once('end', () => stream.push(null));
  // Its user learns of errors through its own listeners. Without one here, a late error would end the process.
  return stream.on('error', () => {});
}
