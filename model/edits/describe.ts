import { listed, scrub } from '../text.js';
import type { Edit } from './compare.js';
import { isList, isObject, type Json } from './tree.js';

const SECRET_NAME = /pass|pwd|secret|token|key|credential|auth(?!oriz|entication\.)|header|cookie|dsn/i;
const NAMES_A_FILE = /(file|path|dir|config)$/i;
const MOST_CHARACTERS = 120;

/** What was edited, such as `--audit-log-path` or `volumes[audit]`. It holds no value. */
export function editName({ path }: Edit): string {
  const flag = path.at(-1)?.match(/^\[(-.*)]$/)?.[1];
  if (flag !== undefined) return flag;
  const inContainer = path.indexOf('containers[]');
  const start = inContainer >= 0 && path.length > inContainer + 2 ? inContainer + 2 : path.lastIndexOf('spec') + 1;
  return path
    .slice(start)
    .map((key, index) => (key.startsWith('[') ? key : `${index > 0 ? '.' : ''}${isList(key) ? key.slice(0, -2) : key}`))
    .join('');
}

export function editNames(edits: readonly Edit[]): string {
  return listed(edits.map(editName), 12);
}

/** One line of a difference. It must stay out of Temporal's history: a secret may have a harmless name. */
export function editLine(edit: Edit): string {
  const name = editName(edit);
  const hidden = SECRET_NAME.test(name) && !NAMES_A_FILE.test(name);
  const [from, to] = [edit.from, edit.to].map((value) => (hidden ? '(hidden)' : shown(name, value)));
  if (edit.to === undefined) return `- ${name}`;
  if (edit.from === undefined) return `+ ${name}${to && `: ${to}`}`;
  return `~ ${name}${from && to && `: ${from} → ${to}`}`;
}

/** Whole objects are not shown: their inner names are not looked at. */
function shown(name: string, value: Json | undefined): string {
  if (value === undefined || [value].flat().some(isObject)) return '';
  const words = [value].flat().map(String);
  const text = name.startsWith('-')
    ? words.map((word) => (word.startsWith(name) ? word.slice(name.length + 1) : word)).join(' ')
    : words.join(', ');
  return scrub(text).trim().slice(0, MOST_CHARACTERS);
}
