import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { it } from 'vitest';
import { expectWhollyAt, scenario } from '../support/scenario.js';

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout.trim();

// Both install what is committed, not the working tree.
scenario('install', { workers: 0 }, (scene) => {
  const repository = `git+${pathToFileURL(process.cwd())}`;
  const emptyFolder = (name) => {
    const folder = join(scene.operator.folder, name);
    mkdirSync(folder);
    return folder;
  };
  const upgradeWith = async (bin, version) => {
    await scene.operator.run('engine', 'stop');
    scene.operator.bin = bin;
    await scene.operator.expectExit(0, 'upgrade', '--yes', '--to', version);
    await expectWhollyAt(scene.cluster, version);
  };

  it('upgrades a cluster when installed from npm pack', async () => {
    const [clone, prefix] = [emptyFolder('clone'), emptyFolder('global')];
    await run(clone, 'git', 'clone', '-q', process.cwd(), '.');
    await run(clone, 'npm', 'ci', '--ignore-scripts');
    const tarball = (await run(clone, 'npm', 'pack', '--silent')).split('\n').at(-1);
    await run(clone, 'npm', 'install', '--global', '--prefix', prefix, `./${tarball}`);
    await upgradeWith(join(prefix, 'bin', 'kubeferry'), '1.32.2');
  });

  it('upgrades a cluster when installed from a git URL', async () => {
    const project = emptyFolder('project');
    writeFileSync(join(project, 'package.json'), '{}');
    await run(project, 'npm', 'install', repository);
    await upgradeWith(join(project, 'node_modules', '.bin', 'kubeferry'), '1.32.3');
  });
});
