import { readdirSync } from 'node:fs';
import { installed } from '../../dist/model/installed.js';
import { script } from '../../dist/remote/host/script.js';

const NAMES = new Map(
  readdirSync(installed('remote/scripts'))
    .filter((file) => file.endsWith('.sh'))
    .map((file) => file.slice(0, -'.sh'.length))
    .map((name) => [script(name, {}), name]),
);

const WORD = /(?:'[^']*'|"'+"|[^\s'"()])+/g;
const ASSIGNMENT = new RegExp(
  `([A-Z][A-Z0-9_]*)=(\\((?:${WORD.source}(?: ${WORD.source})*)?\\)|${WORD.source})\n`,
  'gy',
);
const unquote = (word) => word.replace(/'([^']*)'|"('+)"/g, '$1$2');

/** The name and the variables that `script` was given. Each value is text, or a list of texts. */
export function readScript(text) {
  const variables = {};
  let end = 0;
  for (const [line, name, value] of text.matchAll(ASSIGNMENT)) {
    variables[name] = value.startsWith('(') ? (value.match(WORD) ?? []).map(unquote) : unquote(value);
    end += line.length;
  }
  const name = NAMES.get(text.slice(end));
  if (name === undefined) throw new Error(`this is no script of remote/scripts: ${text.slice(end, end + 200)}`);
  // A copy: a piece of the text would keep all of it in memory, on each of thousands of fake hosts.
  return { name, variables: structuredClone(variables) };
}
