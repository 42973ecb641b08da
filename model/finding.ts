import type { ClusterFacts } from './facts.js';
import type { Route } from './hops.js';

export type Severity = 'info' | 'warning' | 'blocker' | 'unknown';

/** What a check says. `unknown` means that it could not look. */
export interface Verdict {
  severity: Severity;
  nodes: string[];
  message: string;
  remedy: string;
}

export interface Finding extends Verdict {
  check: string;
  blocking: boolean;
  ignored: boolean;
  fixable: boolean;
}

export interface Check {
  /** Stable: users' files and scripts name it. */
  name: string;
  /** One sentence for the docs. */
  summary: string;
  guardsData?: boolean;
  run(facts: ClusterFacts, route: Route & { wanted: string }): Verdict[];
}

function verdict(severity: Severity) {
  return (nodes: { name: string }[], message: string, remedy: string): Verdict => ({
    severity,
    nodes: nodes.map((node) => node.name),
    message,
    remedy,
  });
}

export const blocker = verdict('blocker');
export const warning = verdict('warning');
export const info = verdict('info');
export const unknown = verdict('unknown');
