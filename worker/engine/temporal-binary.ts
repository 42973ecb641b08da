import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';
import { Fault, messageOf } from '../../model/fault.js';
import { tail } from '../../model/text.js';

const VERSION = '1.7.0';
const RELEASE = `https://github.com/temporalio/cli/releases/download/v${VERSION}`;
const run = promisify(execFile);

/** The `temporal` command: the one that is asked for, the one used before, one on PATH, or else a pinned download. */
export async function findTemporal(recorded: string | undefined, tell: (line: string) => void): Promise<string> {
  const asked = process.env.KUBEFERRY_TEMPORAL_BIN;
  if (asked) {
    if (isExecutable(resolve(asked))) return resolve(asked);
    throw new Fault(
      'engine',
      `KUBEFERRY_TEMPORAL_BIN names ${asked}, which is not an executable file.`,
      'Correct or unset it.',
    );
  }
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kubeferry', `temporal-${VERSION}`);
  const installed = join(folder, 'temporal');
  const found = [recorded, onPath('temporal'), installed].find(isExecutable);
  if (found) return found;

  tell(`Installing Temporal ${VERSION} in ${folder}. This happens once.`);
  try {
    await mkdir(folder, { recursive: true });
    const release = await lock(folder, {
      retries: { retries: 600, factor: 1, minTimeout: 1000 },
      onCompromised: () => {},
    });
    await (isExecutable(installed) ? Promise.resolve() : install(installed)).finally(release);
    return installed;
  } catch (error) {
    const remedy = 'Install the `temporal` command yourself, and put it on PATH or in KUBEFERRY_TEMPORAL_BIN.';
    throw new Fault('engine', `Cannot install Temporal: ${tail(messageOf(error), 3)}`, remedy);
  }
}

async function install(destination: string): Promise<void> {
  const scratch = join(dirname(destination), 'download');
  await rm(scratch, { recursive: true, force: true });
  const micromamba = onPath('micromamba');
  if (micromamba)
    await run(micromamba, ['create', '-qy', '-p', scratch, '-c', 'conda-forge', `temporalio-cli=${VERSION}`]);
  else await downloadRelease(join(scratch, 'bin'));
  await rename(join(scratch, 'bin', 'temporal'), destination);
  await rm(scratch, { recursive: true, force: true });
}

async function downloadRelease(folder: string): Promise<void> {
  const download = async (name: string): Promise<Buffer> => {
    const response = await fetch(`${RELEASE}/${name}`, { signal: AbortSignal.timeout(600_000) });
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  };
  const name = `temporal_cli_${VERSION}_${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const [archive, checksums] = await Promise.all([download(name), download('checksums.txt')]);
  if (!checksums.includes(`${createHash('sha256').update(archive).digest('hex')}  ${name}`)) {
    throw new Error(`${name} does not match the release's checksums`);
  }
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, name), archive);
  await run('tar', ['-xzf', name, 'temporal'], { cwd: folder });
}

function onPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

function isExecutable(path: string | undefined): boolean {
  try {
    accessSync(path ?? '', constants.X_OK);
    return statSync(path ?? '').isFile();
  } catch {
    return false;
  }
}
