import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Fault } from '../../model/fault.js';
import { parseFleet } from '../../model/fleet/parse.js';
import { resolveFleet } from '../../model/fleet/resolve.js';
import { forAll, textOf } from './property.js';

const HEAD = 'apiVersion: kubeferry/v1\n';
const SMALLEST = `${HEAD}clusters:\n  - name: a\n    hosts: [cp1]\n`;
const parse = (text) => parseFleet(Buffer.from(text), 'f.yaml');

function problems(text) {
  try {
    parse(text);
    return [];
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return error.message.split('\n');
  }
}

it('keeps an unquoted 1.30', () => expect(parse(`${SMALLEST}target: 1.30`).target).toBe('1.30'));

it.each(['2024', '007', '0x10', '0o17', '12345678901234567890123'])('keeps the unquoted name %s', (name) => {
  expect(parse(SMALLEST.replace('name: a', `name: ${name}`)).clusters[0].name).toBe(name);
});

it('reads a byte-order mark, UTF-16, CRLF and a closing ---', () => {
  const text = `\ufeff${SMALLEST}---\n`.replaceAll('\n', '\r\n');
  for (const encoding of ['utf8', 'utf16le']) expect(parse(Buffer.from(text, encoding))).toEqual(parse(SMALLEST));
});

it('lists every mistake at once, in the order of their lines', () => {
  const text = `${SMALLEST}    ssh:\n      identityfile: k\n      port: 0\n  - name: b\ndefaults:\n  drain: { timeout: 15 }\n`;
  expect(problems(text)).toEqual([
    'f.yaml:6: unknown key "identityfile" in clusters[0].ssh. Did you mean "identityFile"?',
    'f.yaml:7: clusters[0].ssh.port must be a whole number from 1 to 65535, not "0"',
    'f.yaml:8: clusters[1].hosts is missing: it must be a list',
    expect.stringMatching(/^f.yaml:10: defaults.drain.timeout must be a duration with its unit/),
  ]);
});

it.each([
  ['# nothing\n', 'f.yaml is empty'],
  [`${SMALLEST}---\n${SMALLEST}`, 'holds 2 YAML documents'],
  [`${SMALLEST}    name: b\n`, 'f.yaml:5: not valid YAML'],
  [`${SMALLEST}  - { name: a, hosts: [cp2] }\n`, 'f.yaml:5: clusters[1].name is used twice'],
  [
    `${SMALLEST}    nodes:\n      w1: { adress: x }\n`,
    'f.yaml:6: unknown key "adress" in clusters[0].nodes.w1. Did you',
  ],
  [`${SMALLEST}store: { zzzzzz: 1 }\n`, 'The keys here are url,'],
  [`${SMALLEST}    ssh: { IDENTITYFILE: k }\n`, 'Did you mean "identityFile"?'],
])('refuses %j', (text, words) => expect(problems(text)).toEqual([expect.stringContaining(words)]));

it('merges maps from the defaults down to a node, and replaces lists', () => {
  const file = parse(`${SMALLEST}    ssh: &ssh { jump: b2 }
    nodes: { w1: { ssh: { <<: *ssh, user: admin } } }
defaults: { ssh: { user: ops, port: 2222, jump: [b0, b1] } }`);
  const [cluster] = resolveFleet(file, {
    user: 'me',
    defaultStore: '',
    absolutePath: String,
    folderUrl: String,
  }).clusters;
  expect(cluster.ssh).toMatchObject({ user: 'ops', port: 2222, jump: ['b2'], hostKeys: 'strict' });
  expect(cluster.nodes.w1.ssh).toEqual({ ...cluster.ssh, user: 'admin' });
});

it('answers any damage to a file with a fault that names it, never with a crash', () => {
  const damage = textOf(...':-[]{}#&*?!|>,"\n ', '\n  ', '<<: ', '__proto__: ', 'ssh: ', '? [a]\n: ', '!!int ', '&a ');
  return forAll(
    fc.tuple(fc.nat(SMALLEST.length), damage),
    ([at, text]) => {
      expect(problems(SMALLEST.slice(0, at) + text + SMALLEST.slice(at))[0] ?? 'f.yaml').toMatch(/^f\.yaml/);
    },
    1000,
  );
});
