import { cases } from './check-cases.js';

/** Both of web's pods on w1, and a budget that lets one go. */
const together = (change) => (made) => {
  for (const pod of made.web) Object.assign(pod, { node: 'w1' });
  change(made);
};
const each = (fields) => together(({ web }) => web.map((pod) => Object.assign(pod, fields)));
const demand =
  (fields) =>
  ({ budgets }) =>
    Object.assign(budgets[0], { minAvailable: undefined, ...fields });
const zoneOfOne = [{ topologyKey: 'kubernetes.io/hostname', selector: { matchLabels: { app: 'web' } } }];
cases('drain-feasible', [
  ['rounds minAvailable up', demand({ minAvailable: '51%' }), /^blocker .*never/],
  ['rounds maxUnavailable up', demand({ maxUnavailable: '1%' })],
  ['blocks maxUnavailable: 0', demand({ maxUnavailable: 0 }), /^blocker .*never/],
  ["waits for an operator's budget", demand({ maxUnavailable: 0, ownerGroup: 'ceph.rook.io' }), /^warning .*operator/],
  ['passes a budget that selects nothing', demand({ maxUnavailable: 0, selector: undefined })],
  [
    'passes unready pods that may always go',
    (made) => demand({ maxUnavailable: 0, evictsUnhealthy: true })(made) && each({ ready: false })(made),
  ],
  [
    'blocks two budgets on one pod',
    ({ budgets }) => budgets.push({ ...budgets[0], name: 'twin' }),
    /^blocker .*default\/web and default\/twin/,
  ],
  ['finds no room', each({ requests: { cpu: 1000 } }), /^blocker .*room/, /^warning .*room/],
  ['finds no node with the label', each({ nodeSelector: { disk: 'ssd' } }), /^blocker .*selector/, /^warning/],
  [
    'only warns where the budget covers the pod that is left over',
    each({ avoids: zoneOfOne }),
    /^warning .*anti-affinity/,
  ],
  ['counts a host port', each({ hostPorts: [':80/TCP'] }), /^warning .*host port/],
]);

cases('pod-admission', [
  [
    'warns of a webhook on one node',
    together(({ readiness }) =>
      readiness.admission.value.gatekeepers.push({ webhook: 'policy', namespace: 'default', selector: { app: 'web' } }),
    ),
    /^warning pod-admission \[w1\]/,
  ],
]);
