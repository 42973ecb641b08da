import { quote } from 'shlex';
import { Fault } from '../../model/fault.js';
import { tail } from '../../model/text.js';
import type { Connection } from './connection.js';
import { unreachable } from './faults.js';
import { type SshRoute, secretOf } from './route.js';
import { lineFor, runner, Shell } from './shell.js';
import { PasswordGuard, WrongPassword } from './sudo-password.js';

const PROMPT = 'kubeferry-wants-password';
const ADMITTED = 'kubeferry-is-root';
const TIMEOUT_MS = 60_000;

/** What a host's sudo demands. */
interface Demands {
  terminal: boolean;
  password: boolean;
}

/** The way from a login to root. */
export class Sudo {
  private readonly demands = new WeakMap<Connection, Promise<Demands>>();
  private readonly guard = new PasswordGuard();

  async shell(connection: Connection, route: SshRoute, scope: string): Promise<Shell> {
    if (connection.user === 'root') return start(connection, runner(), false);
    const { terminal, password: needsPassword } = await this.demandsOf(connection, route);
    const password = needsPassword ? secretOf(route, 'sudoPasswordEnv') : undefined;
    if (password === undefined) return start(connection, `sudo -n -- ${runner()}`, terminal);
    // -k leaves no ticket behind that would let another process of this user in.
    const command = `sudo -k -S -p ${PROMPT} -- ${runner(`echo ${ADMITTED} >&2; `)}`;
    return this.guard.attempt([scope, connection.user, password], connection.label, async () => {
      const shell = await start(connection, command, terminal);
      await inTime(connection, shell, answer(connection, shell, password, route));
      return shell;
    });
  }

  private demandsOf(connection: Connection, route: SshRoute): Promise<Demands> {
    let demands = this.demands.get(connection);
    if (demands === undefined) {
      demands = probe(connection, route.sudoPasswordEnv !== undefined, false);
      this.demands.set(connection, demands);
      // Whoever reads the fault may correct sudoers, and try again on this connection.
      demands.catch(() => this.demands.delete(connection));
    }
    return demands;
  }
}

/** Asks without a password, so that no failed login is counted. -k ignores a ticket, which could expire midway. */
async function probe(connection: Connection, hasPassword: boolean, terminal: boolean): Promise<Demands> {
  const shell = await start(connection, `env LC_ALL=C sudo -k -n -- ${runner()}`, terminal);
  shell.run('');
  shell.command.stdin.end();
  shell.stdout.resume();
  const code = await inTime(connection, shell, shell.command.ended);
  if (code === undefined) throw cutOff(connection);
  if (shell.started) return { terminal, password: false };
  const said = shell.errorOutput;
  if (!terminal && said.includes('must have a tty')) return probe(connection, hasPassword, true);
  if (hasPassword && /(password|authentication) is required/.test(said)) return { terminal, password: true };
  if (!terminal || /^sudo: /m.test(said)) throw shell.refusal(code);
  throw new Fault(
    'sudo',
    `sudo on ${connection.label} has requiretty set, and "script" could not give it a terminal: ${tail(said, 1)}`,
    `Install util-linux's script there, or put "Defaults:${connection.user} !requiretty" in a file under /etc/sudoers.d.`,
  );
}

async function start(connection: Connection, text: string, terminal: boolean): Promise<Shell> {
  const command = await connection.exec(terminal ? runner() : text);
  if (terminal) command.stdin.write(lineFor(withTerminal(text)));
  return new Shell(command, connection.user);
}

/**
 * A terminal from sshd would alter bytes, merge the outputs and hide the end of input. So `script` makes one, only for
 * sudo to find, and the streams pass by it on 3 to 5. So does the exit status, on 6, because `script -e` can report 0
 * for a command that failed. Its own input, 7, is a pipe that never ends.
 */
function withTerminal(text: string): string {
  const inner = quote(`${text} <&3 >&4 2>&5 3<&- 4>&- 5>&- 6>&-; echo $? >&6`);
  return `exec 3<&0 4>&1 5>&2 7<> <(:)
status=$(SHELL=/bin/sh script -qc ${inner} /dev/null 6>&1 <&7 7<&- >/dev/null)
exit "\${status:-1}"`;
}

/** Sends the password only when sudo asks, and once. Until root's bash speaks, sudo would take any line for a try. */
function answer(connection: Connection, shell: Shell, password: string, route: SshRoute): Promise<void> {
  const { stdin, stderr, ended } = shell.command;
  return new Promise((resolve, reject) => {
    let answered = false;
    const listen = (): void => {
      const said = shell.errorOutput;
      if (said.includes(ADMITTED)) {
        stderr.off('data', listen);
        shell.forgetErrorOutput();
        resolve();
      } else if (said.includes(PROMPT) && answered) {
        stderr.off('data', listen);
        stdin.end();
      } else if (said.includes(PROMPT)) {
        answered = true;
        shell.forgetErrorOutput();
        stdin.write(`${password}\n`);
      }
    };
    stderr.on('data', listen);
    ended.then((code) => {
      if (code === undefined) return reject(cutOff(connection));
      if (!answered) return reject(shell.refusal(code));
      const said = tail(shell.errorOutput.split(PROMPT)[0] ?? '', 1).replaceAll(password, '[password]');
      reject(new WrongPassword(connection, String(route.sudoPasswordEnv), said.trim()));
    }, reject);
  });
}

function inTime<T>(connection: Connection, shell: Shell, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(unreachable(`sudo on ${connection.label} gave no answer in ${TIMEOUT_MS / 1000} s.`));
      shell.command.close();
    }, TIMEOUT_MS).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function cutOff(connection: Connection): Fault {
  return unreachable(`A command on ${connection.label} was cut off.`);
}
