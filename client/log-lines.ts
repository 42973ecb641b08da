import type { StepChange } from './step-feed.js';

export interface Line {
  time: string;
  cluster: string;
  node: string | null;
  step: string;
  text: string;
}

/** What a step has logged since the last poll, with a line for its start and one for its end. */
export function linesOf({ step, before }: StepChange): Line[] {
  const { startedAt, endedAt, state, log, hop, subject } = step;
  const entries = [
    ...(before
      ? []
      : [{ time: startedAt, text: ['started', subject, hop && `(hop ${hop})`].filter(Boolean).join(' ') }]),
    ...log.slice(before?.log.length ?? 0),
    ...(endedAt && state !== 'retrying' ? [{ time: endedAt, text: state }] : []),
  ];
  return entries.map(({ time, text }) => ({
    time,
    cluster: step.cluster,
    node: step.node ?? null,
    step: step.step,
    text,
  }));
}
