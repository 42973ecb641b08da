const LEAST_GAP_MS = 10_000;
const GAP_SHARE = 0.04;

export type Interval = readonly [start: number, end: number];

/**
 * Places times between 0 and 1. A long stretch in which nothing ran is cut down to a sliver, or a night's wait for an
 * approval would squeeze every step into one pixel.
 */
export class TimeScale {
  /** The stretches that were cut. */
  readonly gaps: Interval[];
  private readonly start: number;
  private readonly end: number;
  private readonly gapMs: number;

  constructor(intervals: readonly Interval[]) {
    const sorted = intervals.toSorted((a, b) => a[0] - b[0]);
    const idle: Interval[] = [];
    this.start = sorted[0]?.[0] ?? 0;
    let reached = this.start;
    for (const [start, end] of sorted) {
      if (start > reached) idle.push([reached, start]);
      reached = Math.max(reached, end);
    }
    this.end = reached;
    const busyMs = idle.reduce((left, [start, end]) => left - (end - start), this.end - this.start);
    this.gaps = idle.filter(([start, end]) => end - start > Math.max(LEAST_GAP_MS, busyMs * GAP_SHARE * 2));
    this.gapMs = Math.max(1, busyMs) * Math.min(GAP_SHARE, 0.3 / this.gaps.length);
  }

  place(time: number): number {
    return this.squeezed(time) / (this.squeezed(this.end) || 1);
  }

  /** The time that is drawn at this place. */
  timeAt(place: number): number {
    let [low, high] = [this.start, this.end];
    while (high - low > 1) {
      const middle = (low + high) / 2;
      if (this.place(middle) < place) low = middle;
      else high = middle;
    }
    return high;
  }

  private squeezed(time: number): number {
    return this.gaps.reduce((left, [start, end]) => {
      const passed = Math.min(1, Math.max(0, (time - start) / (end - start)));
      return left - passed * (end - start - this.gapMs);
    }, time - this.start);
  }
}
