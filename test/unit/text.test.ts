import fc from 'fast-check';
import { expect, it } from 'vitest';
import { printable, scrub, tail } from '../../model/text.js';
import { forAll, textOf } from './property.js';

it.each([
  ['--token abcdef.0123456789abcdef', '0123456789abcdef'],
  ['--token abcdef.01234\u001b[0m56789abcdef', '56789abcdef'],
  ['Bearer eyJhbGciOiJSUzI1.eyJzdWIiOiJhZGEi.c2lnbmF0dXJl', 'eyJzdWIi'],
  ['https://ada:hunter2@mirror.example/deb', 'hunter2'],
  ['https://ada@corp.example:hunter2@mirror.example/deb', 'hunter2'],
  ['-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n-----END EC PRIVATE KEY-----', 'MHcCAQEE'],
  ['-----BEGIN PRIVATE KEY-----\nMHcCAQEE', 'MHcCAQEE'],
  ['    client-key-data: LS0tLS1CRUdJTiBSU0Eg', 'LS0tLS1CRUdJTiBSU0Eg'],
])('scrubs %j wherever it stands', (text, secret) =>
  forAll(fc.tuple(fc.string(), fc.string()), ([before, after]) => {
    expect(scrub(`${before} ${text}\n${after}`)).not.toContain(secret);
  }),
);

it('leaves ordinary output alone', () => {
  const text = 'Pulled registry.example/etcd@sha256:0a1b\n\tsee https://docs.example/a@b, or ask ops@example';
  expect(scrub(text)).toBe(text);
});

it('lets nothing through that could steer a terminal', () => {
  expect(printable('\u001b[31mred\u001b[0m\u001b]0;title\u0007\r')).toBe('red');
  return forAll(textOf('\u001b', '[', ']', '2J', '\u009b', '\r', '\b', '\u202e', '\n'), (text) => {
    expect(printable(text).replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });
});

it('bounds a tail in lines and in characters', () => {
  expect([tail('a\nb\nc\n\n', 2), tail('x'.repeat(1e6), 2).length]).toEqual(['b\nc', 4000]);
});
