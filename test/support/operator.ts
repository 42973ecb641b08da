import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { dump } from 'js-yaml';
import { expect, inject } from 'vitest';

/** Polls until `probe` returns something truthy. A probe that throws counts as "not yet". */
export async function until(what, probe, minutes = 12) {
  const deadline = Date.now() + minutes * 60_000;
  let last = 'it never held';
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      last = error.message;
    }
    await sleep(2000);
  }
  throw new Error(`Gave up waiting for ${what}: ${last}`);
}

/** Someone at a terminal, with a folder, a fleet file and an engine of their own. `transcript.log` has all they saw. */
export class Operator {
  folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
  home = join(this.folder, 'state');
  bin = inject('bin');
  env = {};

  writeFleet(cluster, settings = {}, top = {}) {
    const entry = cluster.fleetEntry();
    const clusters = [{ ...entry, ...settings, ssh: { ...entry.ssh, ...settings.ssh } }];
    writeFileSync(join(this.folder, 'fleet.yaml'), dump({ apiVersion: 'kubeferry/v1', ...top, clusters }));
  }

  writeScript(name, text) {
    writeFileSync(join(this.folder, name), `#!/bin/sh\n${text}\n`);
    return name;
  }

  start(...args) {
    const env = { PATH: process.env.PATH, HOME: process.env.HOME, XDG_CACHE_HOME: process.env.XDG_CACHE_HOME };
    return spawn(this.bin, args, {
      cwd: this.folder,
      env: { ...env, KUBEFERRY_HOME: this.home, ...this.env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
  }

  async run(...args) {
    const child = this.start(...args);
    const note = (chunk) => appendFileSync(join(this.folder, 'transcript.log'), chunk);
    note(`\n$ kubeferry ${args.join(' ')}\n`);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', note);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    note(`[exit ${code}]\n`);
    return { code, stdout, stderr, output: stdout + stderr };
  }

  /** Runs a command that must exit with `code`, and returns all that it printed. */
  async expectExit(code, ...args) {
    const result = await this.run(...args);
    expect(result.code, `kubeferry ${args.join(' ')}\n${result.stderr.slice(-2000)}\n${result.stdout}`).toBe(code);
    expect(result.output).not.toMatch(/^\s+at .*:\d+:\d+\)?$/m);
    return result.output;
  }

  async json(code, ...args) {
    const result = await this.run(...args, '-o', 'json');
    expect(result.code, `kubeferry ${args.join(' ')}\n${result.stderr.slice(-2000)}\n${result.stdout}`).toBe(code);
    return JSON.parse(result.stdout);
  }

  /** Kills one of this operator's own engine's processes: `serverPid` or `workerPid`. */
  async kill(which) {
    const pid = (await this.json(0, 'engine', 'status'))[which];
    process.kill(pid, 'SIGKILL');
    await until('the process to die', async () => !(await this.json(0, 'engine', 'status')).pids.includes(pid), 1);
  }

  async leave() {
    await this.run('engine', 'stop');
    if (!process.env.KUBEFERRY_LAB_KEEP) rmSync(this.folder, { recursive: true, force: true });
  }
}
