import { quoted } from '../text.js';
import { TextMistake } from '../yaml/decode.js';
import { addHosts } from './host-pattern.js';
import { Inventory, type Variables } from './inventory.js';
import { splitWords } from './words.js';

const LONGEST_LINE = 65_536;

/** Reads an inventory in Ansible's INI format. No message repeats a line, since it may hold a password. */
export function parseIniInventory(source: string, file: string): Inventory {
  const inventory = new Inventory();
  const declared = new Set(['all', 'ungrouped']);
  const mentioned = new Map<string, number>();
  let [group, kind] = ['ungrouped', 'hosts'];
  for (const [index, raw] of source.split('\n').entries()) {
    const [line, text] = [index + 1, raw.trim()];
    const where = `${file}:${line}`;
    if (text === '' || /^[#;]/.test(text)) continue;
    if (text.length > LONGEST_LINE)
      throw new TextMistake(line, 'the line is longer than 64 KiB.', 'Check that it is the right file.');
    const [, title, suffix = 'hosts'] = text.match(/^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/) ?? [];
    if (title !== undefined && ['hosts', 'vars', 'children'].includes(suffix)) {
      [group, kind] = [title, suffix];
      if (kind !== 'vars') declared.add(group);
      else if (!mentioned.has(group)) mentioned.set(group, line);
    } else if (title !== undefined || /^\[.*\]$/.test(text)) {
      throw new TextMistake(
        line,
        'this is not a section.',
        'Write [GROUP], [GROUP:vars] or [GROUP:children], with no spaces.',
      );
    } else if (kind === 'vars') {
      const [key, value] = assignment(text, line);
      inventory.group(group).variables.set(key.trim(), { value: literal(value.trim()), where });
    } else if (kind === 'children') {
      const child = text.match(/^([^:\]\s]+)\s*(?:#.*)?$/)?.[1];
      if (child === undefined)
        throw new TextMistake(line, 'this is not the name of a group.', 'List one group a line.');
      if (!inventory.addChild(group, child))
        throw new TextMistake(line, `the group ${quoted(child)} would be its own child.`, 'Remove that line.');
      if (!mentioned.has(child)) mentioned.set(child, line);
    } else {
      const [pattern, ...words] = splitWords(text, { comments: true }) ?? [];
      if (pattern === undefined) throw new TextMistake(line, 'a quote is not closed.', 'Close it on the same line.');
      const variables: Variables = new Map(
        words.map((word) => assignment(word, line)).map(([key, value]) => [key, { value: literal(value), where }]),
      );
      addHosts(inventory, group, pattern, variables, { file, line });
    }
  }
  for (const [name, line] of mentioned) {
    if (!declared.has(name))
      throw new TextMistake(
        line,
        `the group ${quoted(name)} has no section.`,
        'Add one, even if it is empty, or correct the name.',
      );
  }
  return inventory;
}

function assignment(text: string, line: number): [string, string] {
  const at = text.indexOf('=');
  if (at > 0) return [text.slice(0, at), text.slice(at + 1)];
  throw new TextMistake(
    line,
    'a variable must be written as KEY=VALUE.',
    'Beside a host, put quotes around a value with spaces.',
  );
}

/** Ansible reads a value as a Python literal if it is one. Only then are its quotes and a comment after it dropped. */
function literal(text: string): unknown {
  const [, single, double, bare] =
    text.match(/^(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(-?[1-9]\d{0,14}|0|True|False|None))\s*(?:#.*)?$/) ?? [];
  if (bare === 'None') return null;
  if (bare !== undefined) return /\d/.test(bare) ? Number(bare) : bare === 'True';
  return (single ?? double)?.replace(/\\(['"\\])/g, '$1') ?? text;
}
