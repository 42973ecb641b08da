import { TextMistake } from '../yaml/decode.js';
import { type Inventory, MOST_HOSTS, type Variables } from './inventory.js';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

/** Adds the hosts that a pattern such as `w[01:20].example:2222` stands for. */
export function addHosts(
  inventory: Inventory,
  group: string,
  pattern: string,
  variables: Variables,
  { file, line }: { file: string; line: number },
): void {
  if (pattern.length > 255 || !/^[\p{L}\p{N}_[:][\p{L}\p{N}_.:[\]-]*$/u.test(pattern) || /[^:]:$/.test(pattern))
    throw new TextMistake(
      line,
      'this is not the name of a host.',
      'Write a host as NAME or NAME:PORT, and its variables after it.',
    );
  const [, names = pattern, port] =
    pattern.match(/^\[([\da-f.]*:[\da-f.]*:[\da-f:.]*)\]:(\d+)$/i) ??
    pattern.match(/^((?:[^:[\]]|\[[^\]]*\])+):(\d+)$/) ??
    [];
  for (const name of expand(names, line))
    inventory.addHost(name, group, port === undefined ? undefined : Number(port), variables, `${file}:${line}`);
  if (inventory.hosts.size > MOST_HOSTS) throw tooMany(line);
}

function tooMany(line: number): TextMistake {
  return new TextMistake(
    line,
    'the inventory passes the limit of 20,000 hosts.',
    'Narrow the range, or split the inventory.',
  );
}

function expand(pattern: string, line: number): string[] {
  let names = [''];
  for (const [index, piece] of pattern.split(/\[([^[\]]*)\]/).entries()) {
    if (/[[\]]/.test(piece)) throw new TextMistake(line, 'a bracket has no partner.', 'Write a range as w[01:20].');
    const pieces = index % 2 === 0 ? [piece] : range(piece, line);
    if (names.length * pieces.length > MOST_HOSTS) throw tooMany(line);
    names = names.flatMap((name) => pieces.map((each) => name + each));
  }
  return names;
}

function range(text: string, line: number): string[] {
  const [, first, last = '', step = '1'] =
    text.match(/^(\d*):(\d+)(?::([1-9]\d*))?$/) ?? text.match(/^([a-z]):([a-z])(?::([1-9]\d*))?$/i) ?? [];
  const isLetters = /^[a-z]$/i.test(last);
  const [from = 0, to = 0] = [first ?? '', last].map((end) => (isLetters ? LETTERS.indexOf(end) : Number(end)));
  const width = first?.match(/^0\d+$/)?.[0].length;
  if (first === undefined || from > to || (width ?? last.length) !== last.length)
    throw new TextMistake(
      line,
      `[${text}] is not a range.`,
      'Write it as [1:20], [01:20], [a:f] or [1:20:2], lowest first.',
    );
  const length = Math.floor((to - from) / Number(step)) + 1;
  if (!(length <= MOST_HOSTS)) throw tooMany(line);
  return Array.from({ length }, (_, index) => from + index * Number(step)).map((at) =>
    isLetters ? LETTERS.charAt(at) : String(at).padStart(width ?? 0, '0'),
  );
}
