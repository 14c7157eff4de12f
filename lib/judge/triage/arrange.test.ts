import fc from 'fast-check';
import { expect, test } from 'vitest';
import { arrangeRows, isInOrder } from './arrange';
import { job } from './job.fixture';

const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => job(name));
const byId = (jobs) => new Map(jobs.map((each) => [each.id, each]));
const rowsOf = (jobs) => jobs.map((each) => ({ job: each }));
const drawn = (rows) => rows.map((row) => row.job.name + (row.gone ? ' (gone)' : ''));

test('with nothing held, rows follow the rank', () => {
  const rows = arrangeRows([c, a], rowsOf([a, b, c]), undefined, byId([a, c]));
  expect(drawn(rows)).toEqual(['c', 'a']);
  expect(isInOrder(rows, [c, a])).toBe(true);
});

test('held rows stay, a deleted job leaves a gap, and a new one goes last', () => {
  const rows = arrangeRows([d, c, a], rowsOf([a, b, c]), 'all', byId([a, c, d]));
  expect(drawn(rows)).toEqual(['a', 'b (gone)', 'c', 'd']);
  expect(isInOrder(rows, [d, c, a])).toBe(false);
});

test('a held row that no longer matches the filter shows what its job has become', () => {
  const mended = { ...a, state: 'Succeeded' };
  expect(arrangeRows([], rowsOf([a]), 'all', byId([mended]))).toEqual([{ job: mended, gone: false }]);
});

test('a new fault rises past a resting pointer', () => {
  expect(drawn(arrangeRows([d, a, b, c], rowsOf([a, b, c]), { id: b.id }, byId([a, b, c, d])))).toEqual(['d', 'b', 'a', 'c']);
});

test('whatever changes, the row under the pointer keeps its place and every job has one row', () => {
  const jobs = (minLength) => fc.shuffledSubarray([a, b, c, d], { minLength });
  fc.assert(
    fc.property(jobs(1), jobs(0), fc.nat(), (before, after, pick) => {
      const place = pick % before.length;
      const ids = arrangeRows(after, rowsOf(before), { id: before[place].id }, byId(after)).map((row) => row.job.id);
      expect(ids[place]).toBe(before[place].id);
      expect(new Set(ids).size).toBe(ids.length);
      expect(ids).toEqual(expect.arrayContaining(after.map(({ id }) => id)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
