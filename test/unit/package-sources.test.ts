import fc from 'fast-check';
import { expect, it } from 'vitest';
import { KubernetesSource } from '../../model/package-sources.js';
import { forAll } from './property.js';

const url = (minor) => `https://pkgs.example/core:/stable:/v1.${minor}/deb/`;
const CRIO = 'deb https://pkgs.example/addons:/cri-o:/stable:/v1.31/deb/ /';
const find = (path, text, origins = []) => KubernetesSource.find([{ path, text }], origins);

const LAYOUTS = [
  ['a.list', (minor) => `# deb ${url(31)} /\n${CRIO}\ndeb [arch=amd64 signed-by=/k.gpg] ${url(minor)} / # ours\n`],
  ['a.list', (minor) => `deb ${url(minor)} /\r\n`],
  ['a.sources', (minor) => `URIs: ${url(31)}\nEnabled: no\n\nTypes: deb\nURIs: ${url(minor)}\nSuites: /\n`],
  ['a.sources', (minor) => `# From ${url(31)}\nTypes: deb\nURIs: ${url(minor)}\nSuites: /\n`],
  ['a.sources', (minor) => `Types: deb\nURIs:\n ${url(minor)}\n https://mirror.example/v1.${minor}\nSuites: /\n`],
];

it.each(LAYOUTS)('moves the minor in %s (%#), and no other byte', (path, layout) =>
  forAll(fc.integer({ min: 1, max: 120 }), (minor) => {
    const source = find(path, layout(31));
    expect([source.minor, source.fileFor(minor)]).toEqual([31, layout(minor)]);
  }),
);

it('takes the newest of several lines, and adds no duplicate on the way back', () => {
  const text = `deb ${url(9)} /\ndeb ${url(31)} /\n`;
  expect([find('a.list', text).minor, find('a.list', text).fileFor(9)]).toEqual([31, text]);
});

it("knows a flat mirror by apt's lists, and never takes CRI-O's source", () => {
  const text = 'deb https://user:secret@mirror.example/all/ /\n';
  const source = find('a.list', text, ['mirror.example_all_Packages']);
  expect([source.minor, source.fileFor(32)]).toEqual([undefined, text]);
  expect([find('a.list', text), find('kubernetes.list', CRIO)]).toEqual([undefined, undefined]);
});
