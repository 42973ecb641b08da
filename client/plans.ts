import { API_VERSION } from '../model/api-version.js';
import { Fault } from '../model/fault.js';
import type { ClusterSpec } from '../model/fleet/spec.js';
import type { ClusterPlan, Plan } from '../model/plan.js';
import { type Order, type Runs, recordsOf } from './runs.js';

export function computePlan(runs: Runs, order: Order): Promise<Plan> {
  return runs.errand(order, { step: 'plan', input: {} }, async (results, request) => {
    for (const result of results) if (!result.ok) throw Fault.from(result.fault);
    const clusters = await Promise.all(request.clusters.map((name) => recordsOf(request, name).load('plan')));
    return { apiVersion: API_VERSION, clusters };
  });
}

/** Starts a run of the versions that the plan showed, whatever newer patch appears meanwhile. */
export function startPlanned(runs: Runs, order: Order, plan: Plan): Promise<string> {
  const clusters = order.clusters.map((spec, index): ClusterSpec => {
    const { target, hops } = plan.clusters[index] as ClusterPlan;
    return { ...spec, target, via: hops.map(({ to }) => to) };
  });
  return runs.start({ ...order, clusters }, undefined, async (request) => {
    for (const cluster of plan.clusters) await recordsOf(request, cluster.name).save('plan', cluster);
  });
}
