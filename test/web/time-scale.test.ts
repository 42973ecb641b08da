import { expect, it } from 'vitest';
import { TimeScale } from '../../web/page/time-scale.js';

const [MINUTE, NIGHT] = [60_000, 8 * 3_600_000];

it("leaves the steps most of the room beside a night's wait", () => {
  const scale = new TimeScale([
    [0, MINUTE],
    [NIGHT, NIGHT + MINUTE],
  ]);
  expect(scale.gaps).toEqual([[MINUTE, NIGHT]]);
  expect([0, MINUTE, NIGHT, NIGHT + MINUTE].map((time) => scale.place(time).toFixed(2))).toEqual([
    '0.00',
    '0.48',
    '0.52',
    '1.00',
  ]);
  expect(scale.timeAt(scale.place(NIGHT + 30_000))).toBeCloseTo(NIGHT + 30_000, -1);
});

it('places a step that took no time', () => {
  expect(new TimeScale([[5, 5]]).place(5)).toBe(0);
});
