import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const npm = async (cwd, ...args) => (await promisify(execFile)('npm', args, { cwd })).stdout.trim();

async function install(operator, name, how) {
  const folder = join(operator.folder, name);
  mkdirSync(folder);
  await operator.run('engine', 'stop');
  operator.bin = await how(folder);
}

/** Has the operator use the current build, packed and installed globally in an empty folder. */
export function installFromPack(operator) {
  return install(operator, 'global', async (folder) => {
    const packed = await npm('.', 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder);
    await npm(folder, 'install', '--global', '--prefix', folder, `./${packed.split('\n').at(-1)}`);
    return join(folder, 'bin', 'kubeferry');
  });
}

/** Has the operator use what is committed, installed in an empty project. */
export function installFromGit(operator) {
  return install(operator, 'project', async (folder) => {
    writeFileSync(join(folder, 'package.json'), '{}');
    await npm(folder, 'install', `git+${pathToFileURL(process.cwd())}`);
    return join(folder, 'node_modules', '.bin', 'kubeferry');
  });
}
