import { blocker, type Check } from '../finding.js';
import { count } from '../text.js';
import { drainedNodes } from '../workloads.js';

/** Temporal ends a workflow at 51,200 events. The rest is for retries and controls. */
const MOST_EVENTS = 40_000;
const EVENTS_A_STEP = 6;

export const runSize: Check = {
  name: 'run-size',
  summary:
    "The cluster's run fits in one Temporal history: about 900 nodes for one hop, and fewer for more hops or with gates.",
  run(facts, { hops }) {
    const { nodes, spec } = facts;
    // Each node is staged in two steps and saved in one a hop. A drained one is picked, gated and given a workflow.
    const perTurn = 4 + (spec.gates.length > 0 ? spec.gates.length + 1 : 0);
    const steps = nodes.length * (2 + hops.length) + drainedNodes(facts, hops).size * hops.length * perTurn;
    if (hops.length === 0 || steps * EVENTS_A_STEP <= MOST_EVENTS) return [];
    const message = `A run of ${count(nodes.length, 'node')} over ${count(hops.length, 'hop')} may outgrow Temporal's history, which would end it half-way.`;
    return [
      blocker(
        [],
        message,
        'Take one hop a run: first with --only control-plane, and then part of the nodes at a time with --node.',
      ),
    ];
  },
};
