import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { closedPort, eventually, listen } from '../fakes/loopback.js';
import { canRun, isRoot, provide } from './tools.js';

export const PASSPHRASE = 'a passphrase';
export const PASSWORD = `it's a "$ecret" \\ !`;

export function sshdAvailable() {
  const packages = {
    'openssh-server': '/usr/sbin/sshd',
    'openssh-client': '/usr/bin/ssh-agent',
    sudo: '/usr/bin/sudo',
    bsdutils: '/usr/bin/script',
    openssl: '/usr/bin/openssl',
    tcsh: '/usr/bin/tcsh',
    fish: '/usr/bin/fish',
  };
  return canRun(isRoot, 'the SSH tests need root, to give sshd users of its own.') && provide(packages);
}

/**
 * OpenSSH on loopback, with its default limits. Its users exist only in its own mount namespace: `ops` has sudo,
 * `guest` has none, `chatty` is greeted on stdout, and `boxed` may not forward. sudo wants a password from
 * `asked`, a terminal from `tty` and `pty`, and both from `strict`. `tcsh`, `fish` and `nologin` have those shells.
 */
export class Sshd {
  folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
  doors = [];
  servers = [];

  /** `usual` goes into all its `settings`. The builtin client reads nothing of the machine's own ~/.ssh. */
  constructor(usual = { client: 'builtin' }) {
    this.usual = usual;
  }

  file(name) {
    return join(this.folder, name);
  }

  keygen(name, type = 'ed25519', passphrase = '') {
    execFileSync('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-C', '', '-f', this.file(name)]);
  }

  publicKey(name) {
    return readFileSync(this.file(`${name}.pub`), 'utf8').trim();
  }

  /** Signs a key with the authority `ca`, which sshd trusts for users. */
  certify(name, ...options) {
    execFileSync('ssh-keygen', ['-q', '-s', this.file('ca'), '-I', name, ...options, this.file(`${name}.pub`)]);
  }

  addToAgent(socket, name) {
    writeFileSync(this.file('askpass'), `#!/bin/sh\necho '${PASSPHRASE}'\n`, { mode: 0o700 });
    const asking = { SSH_ASKPASS: this.file('askpass'), SSH_ASKPASS_REQUIRE: 'force' };
    execFileSync('ssh-add', ['-q', this.file(name)], { env: { ...process.env, ...asking, SSH_AUTH_SOCK: socket } });
  }

  /** How often sudo has been given a wrong password. */
  wrongPasswords() {
    const log = readFileSync(this.file('sudo.log'), 'utf8');
    return [...log.matchAll(/(\d+) incorrect password/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  }

  async start() {
    chmodSync(this.folder, 0o755);
    for (const name of ['host', 'user', 'stranger', 'ca']) this.keygen(name);
    this.keygen('host-ecdsa', 'ecdsa');
    this.keygen('locked', 'ed25519', PASSPHRASE);
    this.certify('host', '-h', '-n', '127.0.0.1');
    const shells = {
      tcsh: '/usr/bin/tcsh',
      strict: '/usr/bin/tcsh',
      fish: '/usr/bin/fish',
      nologin: '/usr/sbin/nologin',
    };
    const hash = execFileSync('openssl', ['passwd', '-6', '-stdin'], { input: PASSWORD, encoding: 'utf8' }).trim();
    const users = ['ops', 'guest', 'chatty', 'boxed', 'asked', 'tty', 'pty', ...Object.keys(shells)].map(
      (name, i) => `${name}:${hash}:${60_100 + i}:65534::/:${shells[name] ?? '/bin/sh'}`,
    );
    const files = {
      authorized: [this.publicKey('user'), this.publicKey('locked')],
      passwd: [`root:*:0:0::${this.folder}:/bin/sh`, 'sshd:*:60099:65534::/run/sshd:/usr/sbin/nologin', ...users],
      sudoers: [
        `Defaults !fqdn, !syslog, !lecture, !use_pty, loglinelen=0, logfile=${this.file('sudo.log')}`,
        ...['Defaults:tty,pty,strict requiretty', 'Defaults:pty,strict use_pty'],
        ...['ops,chatty,tty,pty,tcsh,fish ALL=(ALL) NOPASSWD:ALL', 'asked,strict ALL=(ALL) ALL'],
      ],
      'sudo.log': [],
      banner: ['Authorised use only.'],
      config: [
        ...['host', 'host-ecdsa'].map((name) => `HostKey ${this.file(name)}`),
        ...['ListenAddress 127.0.0.1', 'ListenAddress ::1'],
        `HostCertificate ${this.file('host-cert.pub')}`,
        `TrustedUserCAKeys ${this.file('ca.pub')}`,
        `AuthorizedKeysFile ${this.file('authorized')}`,
        `Banner ${this.file('banner')}`,
        ...['PidFile none', 'StrictModes no', 'UsePAM no', 'PasswordAuthentication no'],
        ...['Match User chatty', 'ForceCommand printf "0\\tQQ==\\nWelcome"; eval "$SSH_ORIGINAL_COMMAND"'],
        ...['Match User boxed', 'AllowTcpForwarding no'],
      ],
    };
    for (const [name, lines] of Object.entries(files)) {
      writeFileSync(this.file(name), `${lines.join('\n')}\n`);
      chmodSync(this.file(name), name === 'sudoers' ? 0o440 : 0o644);
    }
    mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
    this.port = (await this.server()).port;
  }

  /** One more sshd process with the same keys and users, and limits of its own. */
  async server() {
    const port = await closedPort();
    const script = `mount --bind passwd /etc/passwd && mount --bind sudoers /etc/sudoers &&
      exec /usr/sbin/sshd -De -f "$PWD/config" -p ${port}`;
    const server = spawn('unshare', ['--mount', 'sh', '-c', script], { cwd: this.folder });
    const exited = once(server, 'exit');
    this.servers.push(() => server.kill() && exited);
    let log = '';
    server.stderr.on('data', (chunk) => {
      log += chunk;
    });
    await eventually('sshd to listen', () => {
      if (server.exitCode !== null) throw new Error(`sshd did not start: ${log}`);
      return log.includes('Server listening');
    });
    return { port, address: `127.0.0.1:${port}`, name: `[127.0.0.1]:${port}` };
  }

  /** Another port for the same server, which passes for another host. It counts connections, and can drop them. */
  async door() {
    const door = await listen((socket) => {
      const inner = connect(this.port, '127.0.0.1').on('error', () => socket.destroy());
      socket.setNoDelay().pipe(inner.setNoDelay()).pipe(socket);
      socket.on('close', () => inner.destroy());
    });
    this.doors.push(door);
    return Object.assign(door, { address: `127.0.0.1:${door.port}`, name: `[127.0.0.1]:${door.port}` });
  }

  /** A fleet file's `ssh` settings, with a new known_hosts file of these lines. */
  settings(knownHosts, overrides = {}) {
    const knownHostsFile = join(mkdtempSync(this.file('known-')), 'known_hosts');
    writeFileSync(knownHostsFile, knownHosts.join('\n'));
    const usual = { user: 'ops', port: 22, identityFile: this.file('user'), jump: [], hostKeys: 'strict' };
    return { ...usual, ...this.usual, knownHostsFile, ...overrides };
  }

  trusting(...doors) {
    return doors.map(({ name }) => `${name} ${this.publicKey('host')}`);
  }

  async stop() {
    await Promise.all(this.doors.map((door) => door.close()));
    await Promise.all(this.servers.map((stop) => stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
