import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { provide } from '../ssh/tools.js';
import { Home, ROOT } from './home.js';

let home;
beforeEach(() => {
  home = new Home();
});
afterEach(() => home.remove());

it('writes a fleet file from an inventory, with no password and no engine, and never overwrites it', async () => {
  mkdirSync(join(home.folder, 'inventory/prod'), { recursive: true });
  const inventory =
    '[kube_control_plane]\ncp1 ansible_host=127.0.0.1\n[kube_node]\nw1 ansible_host=127.0.0.2 ansible_port=2222\n';
  const variables = '[all:vars]\nansible_password=hunter2\nansible_ssh_private_key_file=keys/a b';
  writeFileSync(join(home.folder, 'inventory/prod/hosts.ini'), inventory + variables);
  const init = ['init', '--from-ansible', 'inventory/prod/hosts.ini'];
  expect((await home.json(...init)).notCarriedOver).toEqual([expect.stringContaining('hosts.ini:6: ansible_password')]);
  const written = readFileSync(join(home.folder, 'fleet.yaml'), 'utf8');
  expect(written).toMatch(/^# Not carried over/);
  expect(written).not.toContain('hunter2');
  const ssh = { port: 2222, identityFile: join(home.folder, 'keys/a b') };
  expect((await home.json('validate')).clusters).toMatchObject([
    { name: 'prod', hosts: ['127.0.0.1'], nodes: { w1: { address: '127.0.0.2', ssh } } },
  ]);
  expect(await home.run([...init, '--name', 'other'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists already'),
  });
  expect(readFileSync(join(home.folder, 'fleet.yaml'), 'utf8')).toBe(written);
  expect(existsSync(home.state)).toBe(false);
});

it.each([
  ['init', 'either a host or an inventory'],
  ['init localhost --from-ansible hosts', 'either a host or an inventory'],
  ['init --from-ansible .', 'is a folder'],
  ['init --from-ansible absent', 'Cannot read absent'],
  ['upgrade --version 1.33', 'unknown option'],
  ['validate --fleet /dev/zero', 'limit of 4 MiB'],
  ['completion csh', 'bash, zsh, fish'],
])('refuses `%s`, and writes nothing', async (line, words) => {
  expect(await home.run(line.split(' '))).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  expect(readdirSync(home.folder)).toEqual([]);
});

it('takes a path with a dash, quotes and $(...) as text, and quotes it in the next command', async () => {
  const file = `-V it's "$(touch ran)".yaml`;
  const { stdout } = await home.run(['init', 'localhost', '--fleet', file, '--to', '1.33']);
  const script = `kubeferry() { printf %s "$3"; }\n${stdout.split('Next: ')[1]}`;
  expect(execFileSync('bash', ['-c', script], { cwd: home.folder, encoding: 'utf8' })).toBe(file);
  expect(readdirSync(home.folder)).toEqual([file]);
});

it('ships the JSON Schema that `schema` prints', async () => {
  const { stdout } = await home.run(['schema']);
  expect(JSON.parse(stdout).required).toEqual(['apiVersion', 'clusters']);
  expect(readFileSync(join(ROOT, 'dist/fleet.schema.json'), 'utf8')).toBe(stdout);
});

/** Each prints the candidates for the line in $LINE, one a line. */
const COMPLETE = {
  bash: `source ./script; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _kubeferry; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: 'source ./script; complete -C "$LINE" | cut -f1',
};

describe.runIf(provide({ fish: '/usr/bin/fish', zsh: '/usr/bin/zsh' }))('completion', () => {
  const inShell = (shell, script, LINE) =>
    execFileSync(shell, ['-c', script], { cwd: home.folder, env: { ...home.env, LINE }, encoding: 'utf8' })
      .split('\n')
      .filter(Boolean);
  const save = async (shell) =>
    writeFileSync(join(home.folder, 'script'), (await home.run(['completion', shell])).stdout);

  it.each(['bash', 'fish'])('offers commands, flags and choices in %s', async (shell) => {
    await save(shell);
    const offers = (line) => inShell(shell, COMPLETE[shell], `kubeferry ${line}`).sort();
    expect(offers('upg')).toEqual(['upgrade']);
    expect(offers('backup ve')).toEqual(['verify']);
    expect(offers('backup restore x --dry')).toEqual(['--dry-run']);
    expect(offers('status -o ')).toEqual(['json', 'text']);
    expect(offers('completion z')).toEqual(['zsh']);
    expect(offers('skip --reason ')).toEqual([]);
    expect([offers('$(>ran)'), existsSync(join(home.folder, 'ran'))]).toEqual([[], false]);
  });

  it('registers itself in zsh', async () => {
    await save('zsh');
    const script = 'autoload -U compinit; compinit -u -D; source ./script; print $_comps[kubeferry]';
    expect(inShell('zsh', script, '')).toEqual(['_kubeferry']);
  });
});
