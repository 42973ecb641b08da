import { defineScalarTag } from 'js-yaml';
import { quoted } from '../text.js';
import { TextMistake } from '../yaml/decode.js';
import { isMap, loadYaml, type YamlFile } from '../yaml/load.js';
import { addHosts } from './host-pattern.js';
import { Inventory, VAULT, type Variables } from './inventory.js';

const TAGS = [
  defineScalarTag('!vault', { resolve: () => VAULT, identify: () => false }),
  defineScalarTag('!vault-encrypted', { resolve: () => VAULT, identify: () => false }),
  defineScalarTag('!unsafe', { resolve: (source) => source, identify: () => false }),
];

export const EXPORT_REMEDY = 'Have Ansible write it out: ansible-inventory -i INVENTORY --list --yaml > hosts.yaml';

/** Reads an inventory in YAML or JSON. */
export function parseYamlInventory(source: string, file: string): Inventory {
  const yaml = loadYaml(source, TAGS);
  const inventory = new Inventory();
  const readGroup = (name: string, body: unknown, path: string[]): void => {
    for (const [key, value] of entriesAt(yaml, body, path)) {
      const here = [...path, key];
      // Ansible takes one name in place of a map of names.
      const members = typeof value === 'string' ? { [value]: null } : value;
      if (key === 'vars') {
        for (const [each, variable] of variablesAt(yaml, value, here, file))
          inventory.group(name).variables.set(each, variable);
      } else if (key === 'hosts') {
        for (const [pattern, own] of entriesAt(yaml, members, here)) {
          const at = [...here, pattern];
          addHosts(inventory, name, pattern, variablesAt(yaml, own, at, file), { file, line: yaml.placeOf(at).line });
        }
      } else if (key === 'children') {
        for (const [child, inner] of entriesAt(yaml, members, here)) {
          const at = [...here, child];
          if (!inventory.addChild(name, child))
            throw new TextMistake(
              yaml.placeOf(at).line,
              `the group ${quoted(child)} would be its own child.`,
              'Remove it there.',
            );
          readGroup(child, inner, at);
        }
      } else {
        const message = `the group ${quoted(name)} has the key ${quoted(key)}, which Ansible skips.`;
        throw new TextMistake(yaml.placeOf(here).line, message, 'Put it under `hosts`, `children` or `vars`.');
      }
    }
  };
  if (isMap(yaml.value) && ('plugin' in yaml.value || '_meta' in yaml.value))
    throw new TextMistake(undefined, "is a dynamic inventory's settings or output.", EXPORT_REMEDY);
  for (const [name, body] of entriesAt(yaml, yaml.value, [])) readGroup(name, body, [name]);
  return inventory;
}

/** Reads a file in `group_vars/` or `host_vars/`. */
export function parseVariables(source: string, file: string): Variables {
  const yaml = loadYaml(source, TAGS);
  return variablesAt(yaml, yaml.value, [], file);
}

function variablesAt(yaml: YamlFile, map: unknown, path: string[], file: string): Variables {
  return new Map(
    entriesAt(yaml, map, path).map(([key, value]) => [
      key,
      { value, where: `${file}:${yaml.placeOf([...path, key]).line}` },
    ]),
  );
}

function entriesAt(yaml: YamlFile, value: unknown, path: string[]): [string, unknown][] {
  if (value === null || value === undefined) return [];
  if (isMap(value)) return Object.entries(value);
  const what = path.length > 0 ? quoted(path.at(-1) ?? '') : 'the file';
  throw new TextMistake(
    yaml.placeOf(path).line,
    `${what} must be a map.`,
    'Write each name as `NAME:`, with no dash before it.',
  );
}
