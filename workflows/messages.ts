import type { ClusterRef, StepInput, StepResult } from '../activities/types.js';
import type { Observed } from '../model/fault.js';
import type { RollbackWish } from '../model/rollback.js';
import type { ClusterSummary, Failure, RetryOptions, RunRequest } from '../model/run.js';

// Plain names and types, so that a client can speak to the workflows without loading them.
export const FLEET_WORKFLOW = 'runFleet';
export const ERRAND_WORKFLOW = 'runErrand';
export const CONTROL_UPDATE = 'control';
export const SUMMARY_QUERY = 'summary';
export const REPORT_SIGNAL = 'report';
export const DIRECTIVE_SIGNAL = 'directive';

/** What the operator agreed to when asking for a rollback or a restore. */
export interface WayBackOrder extends RollbackWish {
  backup?: string;
  /** The clusters in which losing later writes was confirmed. */
  restoreEtcd: string[];
}

export interface FleetInput {
  request: RunRequest;
  wayBack?: WayBackOrder;
}

export interface ClusterInput {
  ref: ClusterRef;
  wayBack?: WayBackOrder;
}

export type ClusterOutcome = Omit<ClusterSummary, 'name'>;

/** A request that is one step for each cluster, and is over in moments. It is not a run. */
export type ErrandStep = 'plan' | 'plan-rollback' | 'break-lock';

export interface ErrandInput<Name extends ErrandStep = ErrandStep> {
  request: RunRequest;
  step: Name;
  input: StepInput<Name>;
}

export type ErrandResult<Name extends ErrandStep> = Observed<StepResult<Name>>[];

/**
 * Why a cluster's workflow is to end early. After `hand-over` a rollback inherits its lock. `orphaned` means that the
 * workflow above was terminated: nobody is in control, so nothing more is touched, not even the lock.
 */
export type StopReason = 'abort' | 'skip-cluster' | 'hand-over' | 'orphaned';

/** From the fleet workflow, down. Each ID is heeded once, so a copy from the history does nothing. */
export type Directive = { id: string } & (
  | { directive: 'pause' | 'resume' }
  | { directive: 'stop'; reason: StopReason }
  | { directive: 'retry'; failure: string; options: RetryOptions }
  | { directive: 'skip-node'; failure: string }
);

/** To the fleet workflow, up. */
export type Report = { id: string; cluster: string } & ({ report: 'failure'; failure: Failure } | { report: 'paused' });
