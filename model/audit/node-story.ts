import type { AuditEvent, StepOutcome } from './events.js';

export interface Span {
  label: string;
  start: number;
  end: number;
  /** `unfinished`: the record has no end for it. */
  outcome: StepOutcome | 'unfinished';
  disrupts: boolean;
  message?: string;
}

/** What a run did to one node, or with no name to the cluster as a whole. */
export interface NodeStory {
  name: string | null;
  spans: Span[];
  /** The kubelet's last version that a step saw. */
  version?: string;
  /** From the start of each drain to the end of its uncordon. */
  outOfServiceMs: number;
  stillOut: boolean;
}

const DISRUPTING = /^(control-plane|drain|kubelet|uncordon|(restore|restart|stop|start)-.*)$/;

/** `events` are one cluster's, oldest first. What has not ended is counted up to `end`. */
export function nodeStories(events: readonly AuditEvent[], end: number): NodeStory[] {
  const stories = new Map<string | null, NodeStory & { outSince?: number }>();
  const open = new Map<string, Span>();
  for (const event of events) {
    if (event.action !== 'step-started' && event.action !== 'step-ended') continue;
    const { node: name, step, stepId } = event;
    const time = Date.parse(event.time);
    const story = stories.get(name) ?? { name, spans: [], outOfServiceMs: 0, stillOut: false };
    stories.set(name, story);
    const span = open.get(stepId);
    if (span) span.end = time;
    if (event.action === 'step-started') {
      const label = [step, event.subject, event.hop].filter(Boolean).join(' ');
      const started: Span = { label, start: time, end, outcome: 'unfinished', disrupts: DISRUPTING.test(step) };
      story.spans.push(started);
      open.set(stepId, started);
      if (step === 'drain') story.outSince ??= time;
      continue;
    }
    open.delete(stepId);
    if (span) Object.assign(span, { outcome: event.outcome, message: event.message });
    story.version = event.version ?? story.version;
    if (step !== 'uncordon' || event.outcome !== 'done' || story.outSince === undefined) continue;
    story.outOfServiceMs += time - story.outSince;
    story.outSince = undefined;
  }
  return [...stories.values()].map(({ outSince, ...story }) =>
    outSince === undefined
      ? story
      : { ...story, outOfServiceMs: story.outOfServiceMs + end - outSince, stillOut: true },
  );
}
