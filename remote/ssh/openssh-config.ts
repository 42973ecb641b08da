import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Fault, messageOf, systemCode } from '../../model/fault.js';
import { scrub, tail } from '../../model/text.js';
import type { SshRoute } from './route.js';

/** What `ssh -G` prints: each option in lower case, with its values. */
export type Config = Map<string, string[]>;

/** An option whose value is a path, which ssh splits at spaces and in which it expands `%`. */
export function pathOption(name: string, path: string): string {
  return `-o${name}="${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

/** The keys that the fleet file sets. ssh keeps the first value that it meets, so they win over its configuration. */
export function argumentsFor(route: SshRoute): string[] {
  const { unset, user, identityFile } = route;
  // ssh puts the user into ProxyCommand and Match exec, which a shell runs.
  if (!unset.includes('user') && !/^\w[\w.@\\+-]*$/.test(user)) {
    const message = `${JSON.stringify(scrub(user).slice(0, 100))} is not a user name that can be given to ssh.`;
    throw new Fault('credentials', message, "Correct ssh.user, or the node's address.");
  }
  return [
    ...(unset.includes('user') ? [] : ['-l', user]),
    ...(unset.includes('port') ? [] : ['-p', String(route.port)]),
    ...(unset.includes('knownHostsFile') ? [] : [pathOption('UserKnownHostsFile', route.knownHostsFile)]),
    ...(identityFile ? [pathOption('IdentityFile', identityFile), '-oIdentitiesOnly=yes'] : []),
  ];
}

const underWay = new Map<string, Promise<{ stdout: string }>>();

/** All hosts behind a jump host ask about it at once, and each start of a program holds up the whole worker. */
function askSsh(args: string[]): Promise<{ stdout: string }> {
  const key = JSON.stringify(args);
  const answer =
    underWay.get(key) ?? promisify(execFile)('ssh', args, { timeout: 60_000 }).finally(() => underWay.delete(key));
  underWay.set(key, answer);
  return answer;
}

/** ssh reads its configuration itself, so that Include, Match and every pattern mean what they mean to it. */
export async function readConfig(route: SshRoute, file: string | undefined): Promise<Config | 'no ssh'> {
  const direct = route.unset.includes('jump') ? [] : ['-oProxyCommand=none'];
  const args = ['-G', ...(file ? ['-F', file] : []), ...direct, ...argumentsFor(route), '--', route.host];
  try {
    const { stdout } = await askSsh(args);
    const config: Config = new Map();
    for (const [, name = '', value = ''] of stdout.matchAll(/^(\S+) (.*)$/gm))
      config.set(name, [...(config.get(name) ?? []), value]);
    return config;
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return 'no ssh';
    const said = error instanceof Error && 'stderr' in error ? String(error.stderr) : '';
    throw new Fault(
      'credentials',
      `ssh cannot read its configuration for ${route.host}: ${tail(scrub(said || messageOf(error)), 2).replaceAll('\n', ' ')}`,
      `Correct ${file ?? '~/.ssh/config'}, or name another file in ssh.configFile.`,
    );
  }
}
