// The embedded engine's worker process. Its argument is the state folder.
import { Identities } from '../../remote/ssh/identities.js';
import { buildInfo } from '../build-info.js';
import { runWorker } from '../worker.js';
import { endpointOf } from './engine.js';
import { acceptHandovers } from './handover.js';
import { StateFolder } from './state-folder.js';

process.umask(0o077);
const folder = new StateFolder(process.argv[2]);
const record = folder.record();
if (record === undefined) throw new Error(`${folder.file('engine.json')} is missing`);
const identities = new Identities();

await runWorker(endpointOf(folder, record), identities, async () => {
  await acceptHandovers(record.socket, buildInfo(), ({ agentSocket }) => identities.addAgent(agentSocket));
});
// A step that ignored the shutdown must not keep the process alive.
process.exit(0);
