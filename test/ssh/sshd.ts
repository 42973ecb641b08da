import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { closedPort, eventually, listen } from '../fakes/loopback.js';
import { canRun, isRoot, provide } from './tools.js';

export function sshdAvailable() {
  const packages = {
    'openssh-server': '/usr/sbin/sshd',
    'openssh-client': '/usr/bin/ssh-agent',
    sudo: '/usr/bin/sudo',
  };
  return canRun(isRoot, 'the SSH tests need root, to give sshd users of its own.') && provide(packages);
}

/**
 * OpenSSH on loopback, with its default limits. Its users exist only in its own mount namespace: `ops` has sudo,
 * `guest` has none, `chatty` is greeted on stdout, and `boxed` may not forward.
 */
export class Sshd {
  folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
  doors = [];

  file(name) {
    return join(this.folder, name);
  }

  keygen(name, type = 'ed25519', passphrase = '') {
    execFileSync('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-C', '', '-f', this.file(name)]);
  }

  publicKey(name) {
    return readFileSync(this.file(`${name}.pub`), 'utf8').trim();
  }

  async start() {
    chmodSync(this.folder, 0o755);
    for (const name of ['host', 'user', 'stranger']) this.keygen(name);
    this.keygen('host-ecdsa', 'ecdsa');
    this.keygen('locked', 'ed25519', 'a passphrase');
    this.port = await closedPort();
    const users = ['ops', 'guest', 'chatty', 'boxed'].map((name, i) => `${name}:*:${60_100 + i}:65534::/:/bin/sh`);
    const files = {
      authorized: [this.publicKey('user'), this.publicKey('locked')],
      passwd: [`root:*:0:0::${this.folder}:/bin/sh`, 'sshd:*:60099:65534::/run/sshd:/usr/sbin/nologin', ...users],
      sudoers: ['Defaults !fqdn, !syslog', 'ops,chatty ALL=(ALL) NOPASSWD:ALL'],
      banner: ['Authorised use only.'],
      config: [
        `ListenAddress 127.0.0.1:${this.port}`,
        ...['host', 'host-ecdsa'].map((name) => `HostKey ${this.file(name)}`),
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
    const script =
      'mount --bind passwd /etc/passwd && mount --bind sudoers /etc/sudoers && exec /usr/sbin/sshd -De -f "$PWD/config"';
    this.process = spawn('unshare', ['--mount', 'sh', '-c', script], { cwd: this.folder });
    this.exited = once(this.process, 'exit');
    let log = '';
    this.process.stderr.on('data', (chunk) => {
      log += chunk;
    });
    await eventually('sshd to listen', () => {
      if (this.process.exitCode !== null) throw new Error(`sshd did not start: ${log}`);
      return log.includes('Server listening');
    });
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
    return { ...usual, knownHostsFile, ...overrides };
  }

  trusting(...doors) {
    return doors.map(({ name }) => `${name} ${this.publicKey('host')}`);
  }

  async stop() {
    await Promise.all(this.doors.map((door) => door.close()));
    this.process?.kill();
    await this.exited;
    rmSync(this.folder, { recursive: true, force: true });
  }
}
