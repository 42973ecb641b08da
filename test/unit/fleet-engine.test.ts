import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { fleetEngine } from '../../cli/fleet-engine.js';
import { handoverFor } from '../../worker/engine/handover.js';
import { StateFolder } from '../../worker/engine/state-folder.js';

const REST = 'apiVersion: kubeferry/v1\nclusters:\n  - {name: a, hosts: [127.0.0.1], ssh: {sudoPasswordEnv: SUDO_A}}\n';

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
  vi.stubEnv('KUBEFERRY_HOME', join(folder, 'state'));
  vi.stubEnv('SUDO_A', 'sesame');
  vi.stubEnv('AWS_PROFILE', 'ops');
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

it.each([
  ['no choice', REST, 'auto', undefined],
  ['a bucket', `${REST}engine: "embedded"\nstore: {url: s3://bucket/x}\n`, 'embedded', 'ops'],
  ['an empty section', `${REST}engine: shared\nstore:\n`, 'shared', undefined],
  ['a merge key', `x-ours: &ours {engine: shared}\n<<: *ours\n${REST}`, 'shared', undefined],
  ['UTF-16', Buffer.from(`\ufeff${REST}engine: shared\n`.replaceAll('\n', '\r\n'), 'utf16le'), 'shared', undefined],
])('`status` finds the engine of a run, and hands it all that the run was given: %s', async (_, text, engine, aws) => {
  const fleet = relative('.', join(folder, 'fleet.yaml'));
  writeFileSync(fleet, text);
  for (const reading of [false, true]) {
    const chosen = await fleetEngine({ fleet, reading });
    const handover = handoverFor(StateFolder.open(), chosen.needs);
    expect([chosen.engine, handover.origin, handover.variables, handover.aws.AWS_PROFILE]).toEqual([
      engine,
      join(folder, 'fleet.yaml'),
      { SUDO_A: 'sesame' },
      aws,
    ]);
  }
});
