import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const MAY_IMPORT = {
  model: [],
  remote: ['model'],
  activities: ['remote', 'model'],
  workflows: ['model'],
  worker: ['activities', 'workflows', 'remote', 'model'],
  client: ['model'],
  cli: ['client', 'model', 'worker', 'web'],
  web: ['client', 'model'],
  lab: [],
};

it('has the linter refuse exactly the imports that the table forbids', () => {
  const cwd = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const { $schema: _schema, vcs: _vcs, ...config } = JSON.parse(readFileSync(join(ROOT, 'biome.json'), 'utf8'));
  writeFileSync(join(cwd, 'biome.json'), JSON.stringify(config));

  const forbidden = [];
  for (const [from, allowed] of Object.entries(MAY_IMPORT)) {
    mkdirSync(join(cwd, from, 'deep'), { recursive: true });
    for (const to of Object.keys(MAY_IMPORT).filter((other) => other !== from)) {
      const files = { [`${from}/${to}.ts`]: `../${to}/a.js`, [`${from}/deep/${to}.ts`]: `../../${to}/b/a.js` };
      for (const [file, path] of Object.entries(files))
        writeFileSync(join(cwd, file), `export { a } from '${path}';\n`);
      if (!allowed.includes(to)) forbidden.push(...Object.keys(files));
    }
  }
  const args = ['lint', '--reporter=github', '--max-diagnostics=none'];
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/biome'), args, { cwd, encoding: 'utf8' });
  const refused = [...stdout.matchAll(/noRestrictedImports,file=([^,]+)/g)].map(([, file]) =>
    file.replace(`${cwd}/`, ''),
  );
  expect(refused.sort()).toEqual(forbidden.sort());
});
