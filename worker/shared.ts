import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { TLSConfig } from '@temporalio/client';
import { Fault, messageOf } from '../model/fault.js';
import type { Endpoint } from './endpoint.js';
import { KEY_BYTES, StateFolder } from './engine/state-folder.js';

type Env = NodeJS.ProcessEnv;

/** Each has a `_PATH` and a `_DATA` form, as in Temporal's SDKs, and the older names of the `temporal` command. */
const PEM_VARIABLES = {
  ca: ['TEMPORAL_TLS_SERVER_CA_CERT', 'TEMPORAL_TLS_CA'],
  certificate: ['TEMPORAL_TLS_CLIENT_CERT', 'TEMPORAL_TLS_CERT'],
  key: ['TEMPORAL_TLS_CLIENT_KEY', 'TEMPORAL_TLS_KEY'],
} as const;

const KNOWN = [
  'TEMPORAL_TLS',
  'TEMPORAL_TLS_SERVER_NAME',
  ...Object.values(PEM_VARIABLES).flatMap(([name, older]) => [`${name}_PATH`, `${name}_DATA`, older, `${older}_DATA`]),
];

/** The Temporal service that the environment names. */
export function sharedEndpoint(env: Env): Endpoint {
  const address = env.TEMPORAL_ADDRESS;
  if (!address)
    throw new Fault(
      'usage',
      'The fleet file says `engine: shared`, but TEMPORAL_ADDRESS is not set.',
      'Set it to HOST:PORT.',
    );
  return {
    address,
    namespace: env.TEMPORAL_NAMESPACE || 'default',
    tls: tlsIn(env),
    apiKey: env.TEMPORAL_API_KEY || undefined,
    key: payloadKeyIn(env),
  };
}

function tlsIn(env: Env): TLSConfig | false {
  const given = Object.keys(env).filter(
    (name) => name.startsWith('TEMPORAL_TLS_') && env[name] && env[name] !== 'false',
  );
  const stranger = given.find((name) => !KNOWN.includes(name));
  if (stranger)
    throw new Fault(
      'usage',
      `${stranger} is set, and kubeferry has no such setting.`,
      `Unset it. The settings are ${KNOWN.filter((name) => /TLS$|NAME$|PATH$/.test(name)).join(', ')}.`,
    );
  const choice = (env.TEMPORAL_TLS ?? '').toLowerCase();
  if (!['', 'true', '1', 'false', '0'].includes(choice))
    throw new Fault('usage', `TEMPORAL_TLS is "${env.TEMPORAL_TLS}".`, 'Set it to true or false.');
  const off = choice === 'false' || choice === '0';
  if (off && given[0]) throw new Fault('usage', `TEMPORAL_TLS is off, but ${given[0]} is set.`, 'Unset one of them.');
  if (off || (choice === '' && given.length === 0 && !env.TEMPORAL_API_KEY)) return false;

  const [ca, crt, key] = Object.values(PEM_VARIABLES).map(([name, older]) => {
    const data = env[`${name}_DATA`] || env[`${older}_DATA`];
    return data ? Buffer.from(data) : (fileIn(env, `${name}_PATH`) ?? fileIn(env, older));
  });
  const remedy = 'Set TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH to a matching pair in PEM.';
  if (Boolean(crt) !== Boolean(key))
    throw new Fault('usage', 'A client certificate for Temporal needs its key, and a key its certificate.', remedy);
  try {
    createSecureContext({ cert: crt, key });
  } catch (error) {
    throw new Fault('usage', `Cannot use the client certificate for Temporal: ${messageOf(error)}`, remedy);
  }
  return {
    serverRootCACertificate: ca,
    clientCertPair: crt && key && { crt, key },
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME || undefined,
  };
}

/** Without one, this state folder's own, which serves where commands and workers share the folder. */
function payloadKeyIn(env: Env): Buffer {
  const text = env.KUBEFERRY_PAYLOAD_KEY || fileIn(env, 'KUBEFERRY_PAYLOAD_KEY_FILE')?.toString();
  if (text === undefined) return StateFolder.open().payloadKey();
  const key = Buffer.from(text, 'base64');
  if (key.length === KEY_BYTES) return key;
  throw new Fault(
    'usage',
    `The payload key must be ${KEY_BYTES} bytes in base64.`,
    'Make one for the team with `openssl rand -base64 32`.',
  );
}

function fileIn(env: Env, name: string): Buffer | undefined {
  const path = env[name];
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw new Fault('usage', `Cannot read ${name}: ${messageOf(error)}`, 'Correct or unset it.');
  }
}
