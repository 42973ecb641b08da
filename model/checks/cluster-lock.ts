import { known } from '../fault.js';
import { blocker, type Check } from '../finding.js';
import { describeLock } from '../lock.js';

export const clusterLock: Check = {
  name: 'cluster-lock',
  summary: 'No other run holds the cluster.',
  run: ({ nodes, spec, ownToken }) =>
    nodes.flatMap((node) => {
      const owner = known(node.host)?.lock;
      if (owner === undefined || owner.token === ownToken) return [];
      const { message, remedy } = describeLock(spec.name, owner);
      return [blocker([node], message, remedy)];
    }),
};
