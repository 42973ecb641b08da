import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import { type AnyAuthMethod, Client, type ClientChannel } from 'ssh2';
import { Fault, messageOf } from '../../model/fault.js';
import { hostAndPort } from '../../model/fleet/address.js';
import { HostTrust, knownHostsName } from './known-hosts.js';
import type { SshRoute } from './route.js';

const ANSWER_TIMEOUT_MS = 15_000;
const IDLE_MS = 60_000;
// sshd allows 10 sessions, but frees them late: above 4 at once, back-to-back commands are refused now and then.
const MAX_SESSIONS = 4;
const ADMINISTRATIVELY_PROHIBITED = 1;

/** One live SSH connection. Once lost it stays lost, and the pool makes another. */
export class Connection {
  readonly label: string;
  private readonly client = new Client();
  private readonly sessions = pLimit(MAX_SESSIONS);
  private readonly channels = new Set<ClientChannel>();
  private readonly lossListeners = new Set<(fault: Fault) => void>();
  private lost?: Fault;
  private idleTimer?: NodeJS.Timeout;

  private constructor(route: SshRoute) {
    this.label = hostAndPort(route.host, route.port);
  }

  static async open(route: SshRoute, methods: AnyAuthMethod[], through?: Connection): Promise<Connection> {
    const trust = new HostTrust(
      route.knownHostsFile,
      knownHostsName(route.host, route.port),
      route.hostKeys !== 'strict',
    );
    const connection = new Connection(route);
    const sock = await through?.tunnel(route.host, route.port);
    await connection.handshake(route, methods, trust, sock);
    return connection;
  }

  private handshake(route: SshRoute, methods: AnyAuthMethod[], trust: HostTrust, sock?: Duplex): Promise<void> {
    return new Promise((resolve, reject) => {
      let objection: Fault | undefined;
      let ready = false;
      const fail = (error: Error & { level?: string }): void => {
        // ssh2 reports a dead agent, and then goes on to the next method.
        if (error.level === 'agent') return;
        const fault = objection ?? (ready ? this.lossFault(error.message) : loginFault(route, this.label, error));
        this.close(fault);
        sock?.destroy();
        reject(fault);
      };
      this.client.on('error', fail);
      // Through a jump host, a rebooted host's connection ends and is never reported closed.
      for (const event of ['end', 'close'])
        this.client.addListener(event, () => fail(new Error('the connection was closed')));
      sock?.on('close', () => fail(new Error('the tunnel through the jump host was closed')));
      this.client.on('ready', () => {
        ready = true;
        this.watchIdleness();
        resolve();
      });
      this.client.connect({
        host: route.host,
        port: route.port,
        username: route.user,
        sock,
        authHandler: methods,
        readyTimeout: ANSWER_TIMEOUT_MS,
        keepaliveInterval: 5000,
        keepaliveCountMax: 4,
        algorithms: { serverHostKey: trust.algorithms() },
        hostVerifier: (key: Buffer): boolean => {
          objection = trust.objection(key);
          return objection === undefined;
        },
      });
      this.client.setNoDelay(true);
    });
  }

  /** Calls back when the connection is lost. Returns the way to stop listening. */
  onLoss(listener: (fault: Fault) => void): () => void {
    if (this.lost) listener(this.lost);
    else this.lossListeners.add(listener);
    return () => this.lossListeners.delete(listener);
  }

  /** Starts a command, when one of the connection's sessions is free. */
  exec(command: string): Promise<ClientChannel> {
    return new Promise((resolve, reject) => {
      this.sessions(async () => {
        const channel = await this.openChannel((done) => this.client.exec(command, done));
        resolve(channel);
        await this.endOf(channel);
      }).catch((error: unknown) => reject(error instanceof Fault ? error : this.lossFault(messageOf(error))));
    });
  }

  /** A TCP connection made from this host. */
  async tunnel(host: string, port: number): Promise<Duplex> {
    try {
      return await this.openChannel((done) => this.client.forwardOut('127.0.0.1', 0, host, port, done));
    } catch (error) {
      if (error instanceof Fault) throw error;
      if (error instanceof Error && 'reason' in error && error.reason === ADMINISTRATIVELY_PROHIBITED) {
        const remedy = 'Allow it in sshd_config (AllowTcpForwarding, PermitOpen), and in authorized_keys.';
        throw new Fault('credentials', `${this.label} does not allow TCP forwarding.`, remedy);
      }
      const cause = messageOf(error).replace('(SSH) Channel open failure: ', '');
      throw unreachable(`Cannot reach ${hostAndPort(host, port)} from ${this.label}: ${cause}.`);
    }
  }

  close(fault: Fault = this.lossFault('it was no longer needed')): void {
    if (this.lost) return;
    this.lost = fault;
    clearTimeout(this.idleTimer);
    for (const listener of this.lossListeners) listener(fault);
    // On a dead link no goodbye arrives, so the channels' users are told here.
    for (const channel of this.channels) {
      channel.emit('error', fault);
      channel.emit('close');
    }
    this.client.destroy();
  }

  private openChannel(open: (done: (error: Error | undefined, channel: ClientChannel) => void) => void) {
    return new Promise<ClientChannel>((resolve, reject) => {
      if (this.lost) throw this.lost;
      let late = false;
      const stopListening = this.onLoss(reject);
      const timer = setTimeout(() => {
        late = true;
        reject(new Error(`no answer in ${ANSWER_TIMEOUT_MS / 1000} s`));
      }, ANSWER_TIMEOUT_MS).unref();
      this.idleTimer?.refresh();
      open((error, channel) => {
        clearTimeout(timer);
        stopListening();
        if (error) return reject(error);
        this.track(channel);
        if (late) channel.close();
        resolve(channel);
      });
    });
  }

  private track(channel: ClientChannel): void {
    this.channels.add(channel);
    // Its user learns of errors through its own listeners. Without one here, a late error would end the process.
    channel.on('error', () => {});
    channel.once('close', () => {
      this.channels.delete(channel);
      this.idleTimer?.refresh();
    });
  }

  private endOf(channel: ClientChannel): Promise<void> {
    return new Promise((resolve) => (this.channels.has(channel) ? channel.once('close', resolve) : resolve()));
  }

  private watchIdleness(): void {
    this.idleTimer = setTimeout(() => this.channels.size === 0 && this.close(), IDLE_MS).unref();
  }

  private lossFault(cause: string): Fault {
    return unreachable(`Lost the SSH connection to ${this.label}: ${cause}.`);
  }
}

function unreachable(message: string): Fault {
  const remedy = 'Check that the host is up, and its address, port and jump host in the fleet file.';
  return new Fault('unreachable', message, remedy, { passing: true });
}

function loginFault(route: SshRoute, label: string, error: Error & { level?: string }): Fault {
  if (error.level !== 'client-authentication')
    return unreachable(`Cannot connect to ${label} over SSH: ${error.message}.`);
  return new Fault(
    'credentials',
    `${label} refused the login as ${route.user} with ${route.identityFile ?? "the agent's and the default keys"}.`,
    "Check ssh.user and ssh.identityFile, and that the key is in that user's authorized_keys.",
  );
}
