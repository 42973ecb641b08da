import { writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { dump } from 'js-yaml';
import { API_VERSION } from '../../model/api-version.js';
import { EXIT, type ExitCode } from '../../model/exit-codes.js';
import { Fault, messageOf, systemCode } from '../../model/fault.js';
import { parseAddress } from '../../model/fleet/address.js';
import { parseFleet } from '../../model/fleet/parse.js';
import { DEFAULT_FLEET_FILE, versionOption } from '../fleet.js';
import { type OutputOptions, printResult } from '../output.js';

interface InitOptions extends OutputOptions {
  fleet?: string;
  name?: string;
  to?: string;
  user?: string;
  identityFile?: string;
  jump?: string[];
  knownHostsFile?: string;
}

export function init(host: string, options: InitOptions): ExitCode {
  const address = parseAddress(host);
  if (address === undefined)
    throw new Fault(
      'usage',
      `"${host}" is not an address.`,
      'Give a control plane as host, user@host or user@host:port.',
    );
  const target = versionOption(options.to);
  const absolute = (path: string | undefined): string | undefined =>
    path === undefined || path.startsWith('~') ? path : resolve(path);
  // The user and the port hold for the other nodes too, which are discovered.
  const ssh = withoutGaps({
    user: options.user ?? address.user,
    port: address.port,
    identityFile: absolute(options.identityFile),
    jump: options.jump,
    knownHostsFile: absolute(options.knownHostsFile),
  });
  const name =
    options.name ?? ((!isIP(address.host) && address.host.match(/^[^.]+\.([a-z0-9][\w-]*)\./i)?.[1]) || 'cluster');
  const cluster = withoutGaps({ name, hosts: [address.host], ssh: Object.keys(ssh).length > 0 ? ssh : undefined });
  const text = dump(withoutGaps({ apiVersion: API_VERSION, target, clusters: [cluster] }));

  const file = options.fleet ?? DEFAULT_FLEET_FILE;
  try {
    parseFleet(Buffer.from(text), file);
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    if (error instanceof Fault)
      throw new Fault('usage', error.message.replace(/^.*?:\d+: /gm, ''), 'Correct that option. Nothing was written.');
    const cause = systemCode(error) === 'EEXIST' ? 'it exists already' : messageOf(error);
    throw new Fault(
      'usage',
      `Cannot write ${file}: ${cause}.`,
      'Add the cluster to it by hand, or name another file with --fleet.',
    );
  }
  const next = ['kubeferry plan', options.fleet && `--fleet ${file}`, !target && '--to VERSION']
    .filter(Boolean)
    .join(' ');
  printResult(
    options,
    { file: resolve(file), cluster: name },
    () => `Wrote ${file}, with the cluster "${name}". Next: ${next}`,
  );
  return EXIT.done;
}

function withoutGaps(object: object): object {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}
