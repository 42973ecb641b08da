import { hostAndPort, parseAddress } from '../fleet/address.js';
import { splitWords } from './words.js';

/** The letters of OpenSSH's flags that take a value, and the options that some of them stand for. */
const TAKES_VALUE = 'BbcDEeFIiJLlmOoPpQRSWw';
const OPTION_OF: Record<string, string> = { J: 'ProxyJump', i: 'IdentityFile', l: 'User', p: 'Port' };

/** These tune a connection, and do not decide whether or to what it is made. */
const TUNING = /^(-[qCvTt]|control\w+|serveralive\w+|connect\w+|loglevel|compression|batchmode|tcpkeepalive)$/i;

export interface SshArguments {
  /** In the order given. A flag that stands for no option has its dash. */
  options: { name: string; value: string }[];
  /** The destination, and the remote command. */
  operands: string[];
}

export function parseSshArguments(words: readonly string[]): SshArguments {
  const result: SshArguments = { options: [], operands: [] };
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith('-') || result.operands.length > 1) {
      result.operands.push(word);
      continue;
    }
    for (let at = 1; at < word.length; at++) {
      const letter = word.charAt(at);
      const takesValue = TAKES_VALUE.includes(letter);
      const value = takesValue ? word.slice(at + 1) || (rest.shift() ?? '') : '';
      const [, name = OPTION_OF[letter] ?? `-${letter}`, setting = value] =
        (letter === 'o' && value.match(/^(\w+)[\s=]+(.*)$/s)) || [];
      if (!TUNING.test(name)) result.options.push({ name, value: setting.replace(/^"([^"]*)"$/, '$1') });
      if (takesValue) break;
    }
  }
  return result;
}

export function formatAddress(host: string, user: string | undefined, port: number | string | undefined): string {
  return `${user === undefined ? '' : `${user}@`}${port === undefined ? host : hostAndPort(host, Number(port))}`;
}

/** The hosts of a ProxyJump, nearest first. */
export function jumpsOf(value: string): string[] | undefined {
  if (value === 'none') return [];
  const jumps = value.split(',').map((jump) => jump.trim().replace(/^ssh:\/\//, ''));
  return jumps.every((jump) => parseAddress(jump)) ? jumps : undefined;
}

/** The same for a ProxyCommand that is only ssh to a jump host, with the options that a jump host cannot be given. */
export function jumpsOfCommand(command: string): { jumps: string[]; lost: SshArguments['options'] } | undefined {
  if (command === 'none') return { jumps: [], lost: [] };
  const [program = '', ...words] = splitWords(command.replace(/^exec /, '')) ?? [];
  if (!/^([\w/]*\/)?ssh$/.test(program) || /[$`;|&<>]/.test(command)) return undefined;
  const { options, operands } = parseSshArguments(words);
  const option = (name: string) => options.find((each) => each.name.toLowerCase() === name.toLowerCase())?.value;
  const [destination = '', ...remote] = operands;
  const forwards =
    remote.length > 0
      ? /^(nc|ncat|netcat)( -[wq] ?\d+)* %h %p$/.test(remote.join(' '))
      : /^(%h|\[%h\]):%p$/.test(option('-W') ?? '');
  const address = parseAddress(destination.replace(/^ssh:\/\//, ''));
  if (!forwards || address === undefined || option('ProxyCommand') !== undefined) return undefined;
  const last = formatAddress(address.host, address.user ?? option('User'), address.port ?? option('Port'));
  const jumps = last.includes('%') ? undefined : jumpsOf([option('ProxyJump') ?? [], last].flat().join(','));
  return jumps && { jumps, lost: options.filter(({ name }) => !/^(-W|user|port|proxyjump)$/i.test(name)) };
}
