import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { provideFromConda } from '../support/services.js';
import { ROOT } from './home.js';

const compose = provideFromConda('docker-compose', 'docker-compose');
const SECRETS = { STORE_SECRET: 'a', POSTGRES_PASSWORD: 'b', KUBEFERRY_PAYLOAD_KEY: 'c' };

function read(env) {
  const args = ['--env-file', '/dev/null', '--profile', 'commands', 'config', '--format', 'json'];
  return JSON.parse(execFileSync(compose, args, { cwd: ROOT, env, stdio: 'pipe' }).toString());
}

describe.skipIf(!compose)('docker-compose.yml', () => {
  it('pins every image, and publishes ports on loopback alone', () => {
    const services = Object.values(read(SECRETS).services);
    expect(services.flatMap(({ image }) => image ?? [])).toEqual(Array(4).fill(expect.stringMatching(/:\d+\.\d+/)));
    expect(services.flatMap(({ ports = [] }) => ports.map((port) => port.host_ip))).toEqual(Array(3).fill('127.0.0.1'));
  });

  it.each(Object.keys(SECRETS))('has no default for %s', (name) => {
    expect(() => read({ ...SECRETS, [name]: '' })).toThrow(name);
  });
});
