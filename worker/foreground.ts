import { Identities } from '../remote/ssh/identities.js';
import type { Endpoint } from './endpoint.js';
import { runWorker } from './worker.js';

/** A worker that logs in to hosts with its own environment's agent. */
export function runForegroundWorker(endpoint: Endpoint, onReady: () => void): Promise<void> {
  const identities = new Identities();
  identities.addAgent(process.env.SSH_AUTH_SOCK);
  return runWorker(endpoint, identities, onReady);
}
