import { parseAddress } from '../fleet/address.js';
import { VAULT, type Variables } from './inventory.js';
import { jumpsOf, jumpsOfCommand, parseSshArguments } from './ssh-arguments.js';
import { splitWords } from './words.js';

/** The fleet file's `ssh` keys. */
export interface SshKeys {
  user?: string;
  port?: number;
  identityFile?: string;
  jump?: string[];
  knownHostsFile?: string;
  hostKeys?: 'accept-new';
}

export interface Connection {
  /** Undefined where `ansible_host` is set and cannot be read. */
  address?: string;
  ssh: SshKeys;
}

/** Hears of what is left behind. It is never told a value, which may be a secret. */
export type Note = (text: string) => void;

const JINJA = /\{[{%#]/;
const COMMENT = /\s[#;]/;
const PASSWORDS: [RegExp, string][] = [
  [/^ansible_(ssh_)?pass(word)?$/, 'Log in with a key'],
  [/^ansible_(become|sudo|su)_pass(word)?$/, 'Put it in a variable, and name that in ssh.sudoPasswordEnv'],
  [/^ansible_(ssh_)?private_key(_passphrase)?$/, 'Use ssh.identityFile, or an agent'],
];

const isAddress = (value: string): boolean => parseAddress(value)?.host === value;
const isUser = (value: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{N}_.@\\-]*$/u.test(value);
const isPort = (value: string): boolean => /^[1-9]\d*$/.test(value) && Number(value) <= 65_535;
/** Ansible and ssh would expand a variable or a %-token, and kubeferry does not. */
const isPath = (value: string): boolean => /^(?!~[^/])[^\p{Cc}$%\ufffd]+$/u.test(value);

/** How Ansible would reach a host. */
export function connectionOf(host: string, variables: Variables, note: Note): Connection {
  const isSet = (name: string): boolean => (variables.get(name)?.value ?? '') !== '';
  /** Where several of the names are set, Ansible takes the last. */
  const read = (names: string[], accepts: (value: string) => boolean, remedy: string): string | undefined => {
    const name = names.findLast(isSet);
    const { value, where } = variables.get(name ?? '') ?? {};
    if (name === undefined) return undefined;
    const text = typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
    const plain = text?.replace(/\{\{ *inventory_hostname *\}\}/g, () => host).replace(/^\$(HOME|\{HOME\})\//, '~/');
    if (plain !== undefined && !JINJA.test(plain) && !COMMENT.test(plain) && accepts(plain)) return plain;
    note(`${where}: ${name} ${whyUnusable(value, plain ?? '')}. ${remedy}.`);
    return undefined;
  };

  for (const [name, { where }] of variables) {
    const remedy = PASSWORDS.find(([pattern]) => pattern.test(name))?.[1];
    if (remedy && isSet(name)) note(`${where}: ${name} is a secret, and is never copied. ${remedy}.`);
    if (/^ansible_/i.test(name) && /[A-Z]/.test(name))
      note(`${where}: ${name} is ignored, as in Ansible. Write it in lower case.`);
  }
  read(
    ['ansible_connection'],
    (value) => /(^|\.)(ssh|smart|paramiko(_ssh)?)$/.test(value),
    'Every node is reached over SSH',
  );
  read(['ansible_become_method'], (value) => /(^|\.)sudo$/.test(value), 'Log in as root, or allow sudo');

  const hostNames = ['ansible_host', 'ansible_ssh_host'];
  const address = hostNames.some(isSet)
    ? read(hostNames, isAddress, 'Set the address by hand')
    : isAddress(host)
      ? host
      : undefined;
  const port = read(['ansible_port', 'ansible_ssh_port'], isPort, 'Set ssh.port');
  const ssh: SshKeys = {
    user: read(['ansible_user', 'ansible_ssh_user'], isUser, 'Set ssh.user'),
    port: port === undefined ? undefined : Number(port),
    identityFile: read(['ansible_private_key_file', 'ansible_ssh_private_key_file'], isPath, 'Set ssh.identityFile'),
  };
  for (const name of ['ansible_ssh_args', 'ansible_ssh_common_args', 'ansible_ssh_extra_args']) {
    const text = read(
      [name],
      (value) => value.length < 65_536 && !!splitWords(value),
      'If it names a jump host, set ssh.jump',
    );
    addArguments(ssh, splitWords(text ?? '') ?? [], (what) =>
      note(`${variables.get(name)?.where}: in ${name}, ${what}.`),
    );
  }
  return { address, ssh };
}

function whyUnusable(value: unknown, text: string): string {
  if (value === VAULT) return 'is encrypted with Ansible Vault';
  if (JINJA.test(text)) return 'is a Jinja template';
  if (COMMENT.test(text)) return 'has a comment after it, which Ansible takes for part of the value';
  return 'has a value that kubeferry cannot use';
}

/** As in ssh, the first value of an option stands. */
function addArguments(ssh: SshKeys, words: string[], note: Note): void {
  const { options, operands } = parseSshArguments(words);
  if (operands.length > 0) note('some words belong to no option. Check its quotes, and ssh.jump');
  for (const { name, value } of options) {
    const key = name.toLowerCase();
    const jumps = key === 'proxyjump' ? jumpsOf(value) : undefined;
    const command = key === 'proxycommand' ? jumpsOfCommand(value) : undefined;
    if (jumps || command) {
      ssh.jump ??= jumps ?? command?.jumps;
      for (const lost of command?.lost ?? [])
        note(`the jump host's own ${lost.name} has no place: it gets the nodes' SSH settings`);
    } else if (key === 'user' && isUser(value)) ssh.user ??= value;
    else if (key === 'port' && isPort(value)) ssh.port ??= Number(value);
    else if (key === 'identityfile' && isPath(value)) ssh.identityFile ??= value;
    else if (key === 'userknownhostsfile' && isPath(value) && !/^\/dev\/null$|^none$|\s/.test(value))
      ssh.knownHostsFile ??= value;
    else if (key === 'stricthostkeychecking' && value === 'accept-new') ssh.hostKeys ??= value;
    else if (key === 'stricthostkeychecking') {
      if (!/^(yes|ask)$/i.test(value)) note(`${name} is off, and kubeferry always checks host keys. See ssh.hostKeys`);
    } else if (key === 'proxycommand' || key === 'proxyjump')
      note(`${name} is not a plain jump host. Set ssh.jump or ssh.configFile`);
    else note(`${name} has no key in the fleet file. If it is needed, see ssh.configFile`);
  }
}
