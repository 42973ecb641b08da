import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { keysFor, knownHostsName } from '../../remote/ssh/known-hosts.js';
import { forAll } from './property.js';

const matches = (hosts, name) => keysFor(`${hosts} ssh-ed25519 AAAA comment\r\n`, name).length === 1;

it.each([
  ['a.example,b.example', 'B.example', 22, true],
  ['a.example', 'a.example', 2222, false],
  ['[a.example]:2222', 'a.example', 2222, true],
  ['a.example', 'aXexample', 22, false],
  ['*.example', 'a.example.org', 22, false],
  ['cp?.example', 'cp1.example', 22, true],
  ['*.example,!a.example', 'a.example', 22, false],
  ['#,a.example', 'a.example', 22, false],
  ['@cert-authority *', 'a.example', 22, false],
])('%s for %s port %i: %s', (hosts, host, port, expected) => {
  expect(matches(hosts, knownHostsName(host, port))).toBe(expected);
});

it('matches a hashed entry to its own name alone', () =>
  forAll(fc.tuple(fc.domain(), fc.uint8Array({ minLength: 20, maxLength: 20 })), ([name, salt]) => {
    const hashed = `|1|${Buffer.from(salt).toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
    expect([matches(hashed, name), matches(hashed, `x${name}`)]).toEqual([true, false]);
  }));

it('gives each key its line, and marks one that is revoked', () => {
  expect(keysFor('\nbroken\n@revoked a ssh-rsa AAAA\n', 'a')).toMatchObject([{ line: 3, revoked: true }]);
});
