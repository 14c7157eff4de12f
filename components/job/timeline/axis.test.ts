import fc from 'fast-check';
import { expect, it } from 'vitest';
import { buildAxis, ticksOf } from './axis';

const HOUR = 3_600_000;
const foldsOf = (axis) => axis.stretches.filter(({ folded }) => folded).map(({ from, to }) => [from, to]);

it('keeps eight seconds readable beside two days of nothing', () => {
  const axis = buildAxis([0, 2000, 8000], 48 * HOUR);
  expect(foldsOf(axis)).toEqual([[8000, 48 * HOUR]]);
  expect([0, 2000, 8000, 48 * HOUR].map(axis.place)).toEqual([0, 0.125, 0.5, 1]);
});

it('folds both the training and the wait after it', () => {
  expect(foldsOf(buildAxis([0, 5000, HOUR, HOUR + 5000], 2 * HOUR))).toEqual([
    [5000, HOUR],
    [HOUR + 5000, 2 * HOUR],
  ]);
});

it('stays plain when changes are spread evenly', () => {
  const axis = buildAxis(
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((hours) => hours * HOUR),
    10 * HOUR,
  );
  expect([foldsOf(axis), axis.place(5 * HOUR)]).toEqual([[], 0.5]);
});

it('keeps order, fills the width and spaces its ticks, whatever the times', () => {
  const moment = fc.oneof(fc.nat(20_000), fc.nat(100 * HOUR), fc.constant(NaN));
  const property = fc.property(fc.array(moment), fc.nat(100 * HOUR), (moments, now) => {
    const axis = buildAxis(moments, now);
    const places = moments
      .filter((time) => time >= 0)
      .sort((a, b) => a - b)
      .map(axis.place);
    expect(places.every((place, position) => place >= (places[position - 1] ?? 0) - 1e-9 && place <= 1 + 1e-9)).toBe(true);
    expect(axis.place(now)).toBeCloseTo(1);
    const ticks = ticksOf(axis, 0.15).map(axis.place);
    expect(ticks.every((place, position) => (ticks[position + 1] ?? 1) - place >= 0.15)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
