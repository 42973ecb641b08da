import { Identities } from '../remote/ssh/identities.js';
import type { Endpoint } from './endpoint.js';
import { serveHealth } from './health.js';
import type { ListenAddress } from './listen.js';
import { runWorker } from './worker.js';

export interface ForegroundOptions {
  taskQueues?: string[];
  health?: ListenAddress;
  onReady(): void;
}

/** A worker that logs in to hosts with its own environment's agent. */
export function runForegroundWorker(
  endpoint: Endpoint,
  { taskQueues, health, onReady }: ForegroundOptions,
): Promise<void> {
  const identities = new Identities();
  identities.addAgent(process.env.SSH_AUTH_SOCK);
  return runWorker(endpoint, identities, {
    taskQueues,
    async beforeWork(state) {
      if (health) await serveHealth(health, state);
      onReady();
    },
  });
}
