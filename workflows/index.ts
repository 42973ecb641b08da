export { backUpCluster } from './backup.js';
export { upgradeCluster } from './cluster.js';
export { runErrand } from './errand.js';
export { runFleet } from './fleet.js';
export { joinCluster } from './join.js';
export { upgradeNode } from './node.js';
export { rollBackCluster } from './rollback.js';
export { soakCluster } from './soak.js';
