import colors from 'picocolors';
import type { Severity } from '../../model/finding.js';
import type { State } from '../../model/run.js';

export type Palette = ReturnType<typeof colors.createColors>;

export function paletteFor(stream: NodeJS.WriteStream): Palette {
  return colors.createColors(stream.isTTY === true && stream.hasColors());
}

const COLORS = {
  pending: 'dim',
  running: 'cyan',
  waiting: 'red',
  paused: 'yellow',
  succeeded: 'green',
  partial: 'yellow',
  failed: 'red',
  aborted: 'yellow',
  'rolled-back': 'yellow',
  skipped: 'yellow',
  blocker: 'red',
  unknown: 'red',
  warning: 'yellow',
  info: 'cyan',
} as const satisfies Record<State | Severity, keyof Palette>;

export function paint(palette: Palette, word: State | Severity): string {
  return palette[COLORS[word]](word);
}
