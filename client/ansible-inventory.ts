import { readdirSync, statSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { Source } from '../model/ansible/cluster.js';
import type { Note } from '../model/ansible/connection.js';
import { parseIniInventory } from '../model/ansible/ini.js';
import type { Inventory, Variables } from '../model/ansible/inventory.js';
import { EXPORT_REMEDY, parseVariables, parseYamlInventory } from '../model/ansible/yaml.js';
import { Fault, messageOf, systemCode } from '../model/fault.js';
import { sourceText, TextMistake } from '../model/yaml/decode.js';
import { readBounded } from './read-bounded.js';

/** In the order in which Ansible tries them. */
const EXTENSIONS = ['', '.yml', '.yaml', '.json'];
const VAULT_HEADER = '$ANSIBLE_VAULT;';

/** Reads an inventory, and on demand the variables beside it. It runs nothing, and decrypts nothing. */
export function readInventory(file: string, note: Note): Source {
  const inventory = reading(file, () => parse(sourceText(readBounded(file)), file));
  const known = new Map<string, Variables>();
  const variablesIn = (path: string): Variables => {
    const source = sourceText(readBounded(path));
    if (!source.startsWith(VAULT_HEADER)) return parseVariables(source, path);
    note(`${path} is encrypted with Ansible Vault, and was not read.`);
    return new Map();
  };
  const variableFiles: Source['variableFiles'] = (folder, name) => {
    // A name is not a path.
    if (/^\.|[/\0]/.test(name)) return new Map();
    const stem = join(dirname(file), folder, name);
    const variables =
      known.get(stem) ??
      new Map(reading(stem, () => filesFor(stem)).flatMap((path) => [...reading(path, () => variablesIn(path))]));
    known.set(stem, variables);
    return variables;
  };
  return { file, inventory, variableFiles };
}

function parse(source: string, file: string): Inventory {
  if (source.startsWith(VAULT_HEADER))
    throw new TextMistake(undefined, 'is encrypted with Ansible Vault.', EXPORT_REMEDY);
  if (source.startsWith('#!/')) throw new TextMistake(undefined, 'is a program, and `init` runs none.', EXPORT_REMEDY);
  const firstLine = source.match(/^[ \t]*([^\s#;].*)/m)?.[1] ?? '';
  // By its content, because inventories go by any name. No line of an INI inventory starts in these ways.
  const isYaml = /^(---|%YAML|\{|[^\s[=]*[^\s:]:(\s|$))/.test(firstLine);
  return isYaml ? parseYamlInventory(source, file) : parseIniInventory(source, file);
}

/** The first of NAME, NAME.yml, NAME.yaml and NAME.json that exists. A folder stands for its files. */
function filesFor(stem: string): string[] {
  const path = EXTENSIONS.map((extension) => stem + extension).find((each) =>
    statSync(each, { throwIfNoEntry: false }),
  );
  return path === undefined ? [] : filesAt(path);
}

function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.isFile() ? [path] : [];
  return readdirSync(path)
    .filter((name) => !/^\.|~$/.test(name) && EXTENSIONS.includes(extname(name)))
    .sort()
    .flatMap((name) => filesAt(join(path, name)));
}

function reading<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof TextMistake) throw new Fault('usage', error.in(file), error.remedy);
    if (systemCode(error) === 'EISDIR')
      throw new Fault(
        'usage',
        `${file} is a folder.`,
        'Name the inventory file in it, such as inventory.ini or hosts.yaml.',
      );
    if (systemCode(error) === undefined) throw error;
    throw new Fault(
      'usage',
      `Cannot read ${file}: ${messageOf(error).split(',')[0]}.`,
      'Check the path, and that you may read it.',
    );
  }
}
