import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { accessSync, constants, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { quote } from 'shlex';
import { Fault, messageOf } from '../../model/fault.js';
import { ANSWER_TIMEOUT_MS } from './connection.js';
import type { OpenSshLogin } from './login.js';
import { argumentsFor, pathOption } from './openssh-config.js';
import { secretOf } from './route.js';

export const LOGGED_IN = 'kubeferry-logged-in';
export const ASKED = 'kubeferry was asked: ';

// When the worker closes stdin or dies, the folder goes, and so does this process group: ssh and its ProxyCommand.
const SUPERVISOR = `folder=$1; shift; exec 3<&0
(read -r _ <&3; rm -rf "$folder"; kill 0) >/dev/null 2>&1 &
exec ssh "$@" </dev/null 3<&-`;

// It answers only ssh's own question about a key, so the passphrase cannot go to a server.
const ASKPASS = `#!/bin/sh
case $1 in "Enter passphrase for "*) ;; *) exit 1 ;; esac
printf '%s\\n' "${ASKED}$1" >&2
printf '%s\\n' "$KUBEFERRY_KEY_PASSPHRASE"
`;

// These hold whatever the configuration says, which is written for a person at a terminal.
const OPTIONS = [
  ...['ControlMaster=yes', 'ControlPersist=no', 'RemoteCommand=none', 'LogLevel=INFO'],
  ...['ClearAllForwardings=yes', 'ForwardAgent=no', 'ForwardX11=no', 'Tunnel=no', 'AddKeysToAgent=no'],
  ...['PasswordAuthentication=no', 'KbdInteractiveAuthentication=no', 'NumberOfPasswordPrompts=2'],
  ...['NoHostAuthenticationForLocalhost=no', 'UpdateHostKeys=no'],
  ...[`ConnectTimeout=${ANSWER_TIMEOUT_MS / 1000}`, 'ServerAliveInterval=5', 'ServerAliveCountMax=4'],
  ...['PermitLocalCommand=yes', `LocalCommand=echo ${LOGGED_IN}`],
].map((option) => `-o${option}`);

/** The arguments of an ssh that uses a master. Without the ProxyCommand, it would connect by itself if that is gone. */
export function viaMaster(socket: string): string[] {
  return ['-F', '/dev/null', '-S', socket, '-oProxyCommand=false', '-oBatchMode=yes'];
}

export interface Master {
  process: ChildProcessWithoutNullStreams;
  socket: string;
}

/** Starts the ssh that logs in and holds the connection. It prints `LOGGED_IN` when its socket is ready. */
export function startMaster(login: OpenSshLogin, agent: string | undefined, jumpSocket: string | undefined): Master {
  const { route } = login;
  const passphrase = secretOf(route, 'passphraseEnv');
  const ofRoute = argumentsFor(route);
  const folder = privateFolder(passphrase !== undefined);
  const socket = join(folder, 's');
  const proxy = jumpSocket ? `ssh ${viaMaster(jumpSocket).map(quote).join(' ')} -W '[%h]:%p' jump` : 'none';
  const args = [
    ...['-N', '-T', '-S', socket, ...OPTIONS],
    ...(route.configFile ? ['-F', route.configFile] : []),
    ...(login.hasProxyCommand ? [] : [`-oProxyCommand=${proxy}`, '-oProxyUseFdpass=no']),
    ...(login.forks ? ['-oForkAfterAuthentication=no'] : []),
    `-oBatchMode=${passphrase === undefined ? 'yes' : 'no'}`,
    `-oStrictHostKeyChecking=${route.hostKeys === 'strict' ? 'yes' : 'accept-new'}`,
    ...(login.knownHostsFiles === '/dev/null' ? [pathOption('UserKnownHostsFile', route.knownHostsFile)] : []),
    ...ofRoute,
    ...['--', route.host],
  ];
  const asking = passphrase !== undefined && {
    KUBEFERRY_KEY_PASSPHRASE: passphrase,
    SSH_ASKPASS: join(folder, 'askpass'),
    SSH_ASKPASS_REQUIRE: 'force',
    // Before 8.4, ssh asks a program only if there is a display.
    DISPLAY: process.env.DISPLAY ?? 'none',
  };
  const env = { ...process.env, SHELL: '/bin/sh', SSH_AUTH_SOCK: agent, ...asking };
  // Detached, it has a process group of its own, and no terminal to ask on.
  return { socket, process: spawn('/bin/sh', ['-c', SUPERVISOR, 'sh', folder, ...args], { env, detached: true }) };
}

/** As the builtin client does. ssh only warns if it cannot remember a key, and would then accept any next time. */
export function prepareKnownHosts({ route, knownHostsFiles }: OpenSshLogin): void {
  if (route.hostKeys === 'strict' || (route.unset.includes('knownHostsFile') && knownHostsFiles !== '/dev/null'))
    return;
  try {
    mkdirSync(dirname(route.knownHostsFile), { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new Fault('host-key', `Cannot make ${route.knownHostsFile}: ${messageOf(error)}`, 'Make it writable.');
  }
}

function privateFolder(withAskpass: boolean): string {
  // A socket's path holds about 100 bytes, of which ssh needs 17 for itself. /tmp may be mounted noexec.
  const places = [tmpdir(), '/tmp', homedir()].filter((place) => /^[\w./-]{1,60}$/.test(place));
  let cause = '';
  for (const place of places) {
    let folder: string | undefined;
    try {
      folder = mkdtempSync(join(place, '.kubeferry-ssh-'));
      if (!withAskpass) return folder;
      writeFileSync(join(folder, 'askpass'), ASKPASS, { mode: 0o700 });
      accessSync(join(folder, 'askpass'), constants.X_OK);
      return folder;
    } catch (error) {
      cause = messageOf(error);
      if (folder) rmSync(folder, { recursive: true, force: true });
    }
  }
  const remedy = 'Set TMPDIR to a folder with a short path, in which the worker may write and run files.';
  throw new Fault('engine', `The worker cannot make a folder for ssh: ${cause}`, remedy);
}
