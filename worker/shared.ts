import { Fault } from '../model/fault.js';
import type { Endpoint } from './endpoint.js';
import { StateFolder } from './engine/state-folder.js';

/** The Temporal service that the environment names. */
export function sharedEndpoint(env: NodeJS.ProcessEnv): Endpoint {
  const address = env.TEMPORAL_ADDRESS;
  if (!address) {
    throw new Fault(
      'usage',
      'The fleet file says `engine: shared`, but TEMPORAL_ADDRESS is not set.',
      'Set it to HOST:PORT.',
    );
  }
  // Connecting in the clear, to someone who asked for TLS, would be worse than refusing.
  const unsupported = Object.keys(env).find((name) => /^TEMPORAL_(API_KEY|TLS)/.test(name) && env[name]);
  if (unsupported) {
    const message = `${unsupported} is set, and kubeferry speaks to Temporal only without TLS or an API key.`;
    throw new Fault('usage', message, 'Use the embedded engine (`engine: embedded`), or a local proxy that adds them.');
  }
  return { address, namespace: env.TEMPORAL_NAMESPACE || 'default', key: StateFolder.open().payloadKey() };
}
