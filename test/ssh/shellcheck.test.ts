import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { provide } from './tools.js';

it.runIf(provide({ shellcheck: '/usr/bin/shellcheck' }))('shellcheck finds nothing in the host scripts', () => {
  const cwd = new URL('../../remote/scripts', import.meta.url);
  const scripts = readdirSync(cwd).filter((name) => name.endsWith('.sh'));
  const { status, stdout } = spawnSync('/usr/bin/shellcheck', ['--format=gcc', ...scripts], { cwd, encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
