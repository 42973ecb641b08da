// The embedded engine's worker process. Its argument is the state folder.

import { setTimeout as sleep } from 'node:timers/promises';
import { Identities } from '../../remote/ssh/identities.js';
import { takeAwsVariables, takeVariables } from '../../remote/variables.js';
import { buildInfo } from '../build-info.js';
import { runWorker } from '../worker.js';
import { endpointOf } from './engine.js';
import { acceptHandovers, type Handover } from './handover.js';
import { StateFolder } from './state-folder.js';

process.umask(0o077);
const folder = new StateFolder(process.argv[2]);
const record = folder.record();
if (record === undefined) throw new Error(`${folder.file('engine.json')} is missing`);
const identities = new Identities();

let greeted: () => void;
const firstHandover = new Promise<void>((resolve) => {
  greeted = resolve;
});

function take({ agentSocket, origin, variables = {}, aws = {} }: Handover): void {
  identities.addAgent(agentSocket);
  takeVariables(origin, variables);
  takeAwsVariables(aws);
  greeted();
}

await runWorker(endpointOf(folder, record), identities, {
  // No step runs before the command that started this process has handed over what the step may need.
  async beforeWork() {
    await acceptHandovers(record.socket, buildInfo(), take);
    await Promise.race([firstHandover, sleep(10_000)]);
  },
});
// A step that ignored the shutdown must not keep the process alive.
process.exit(0);
