import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ssh2 from 'ssh2';
import { connectClient } from '../../dist/worker/endpoint.js';
import { findTemporal } from '../../dist/worker/engine/temporal-binary.js';
import { eventually } from '../fakes/loopback.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(ROOT, 'dist/cli/main.js');

/** A user of the real command line, with a working folder and a state folder of their own. */
export class Home {
  folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));

  constructor(stateFolder = 'state') {
    this.state = join(this.folder, stateFolder);
    this.env = { PATH: process.env.PATH, HOME: this.folder, KUBEFERRY_HOME: this.state };
  }

  static async withTemporal(stateFolder) {
    const home = new Home(stateFolder);
    home.env.KUBEFERRY_TEMPORAL_BIN = await findTemporal(undefined, console.error);
    return home;
  }

  /** One cluster for each loopback port, by name. */
  writeFleet(ports) {
    writeFileSync(join(this.folder, 'key'), ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private);
    const clusters = Object.entries(ports).map(([name, port]) => ({ name, hosts: [`127.0.0.1:${port}`] }));
    const fleet = { apiVersion: 'kubeferry/v1', defaults: { ssh: { identityFile: 'key' } }, clusters };
    writeFileSync(join(this.folder, 'fleet.yaml'), JSON.stringify(fleet));
  }

  run(args, main = MAIN) {
    return new Promise((resolve) => {
      execFile(process.execPath, [main, ...args], { cwd: this.folder, env: this.env }, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      );
    });
  }

  /** The document that a command prints, which must succeed. */
  async json(...args) {
    const { code, stdout, stderr } = await this.run([...args, '-o', 'json']);
    if (code !== 0) throw new Error(`kubeferry ${args.join(' ')} exited with ${code}: ${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  engine() {
    return this.json('engine', 'status');
  }

  reaches(run, state) {
    return eventually(`${run} to be ${state}`, async () => {
      const status = await this.json('status', run);
      return status.state === state && status;
    });
  }

  /** A client with the owner's key. */
  async client() {
    const key = Buffer.from(readFileSync(join(this.state, 'payload.key'), 'utf8'), 'base64');
    return connectClient({ address: (await this.engine()).address, namespace: 'default', key });
  }

  async remove() {
    await this.run(['engine', 'stop']);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
