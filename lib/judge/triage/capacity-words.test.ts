import { expect, test } from 'vitest';
import { describeGangs, describeQuota, describeUnnamed, headlineOf } from './capacity-words';

const held = { training: 8, startingOrStopping: 0, wasted: 4, others: 2 };

test.each([
  [{ total: 32, free: 18 }, true, '18 of 32 free'],
  [{ total: 32, free: 18 }, false, '18 of 32 free when last seen'],
  [{ total: 32, unknown: 18 }, true, '32 in all; how many are free is not known'],
  [{ total: 32, free: 10, unknown: 8 }, true, '10 of 32 free; 8 not known'],
  [{}, true, '14 held; the total is not known'],
])('the headline of %j, current: %s', (figures, isCurrent, words) => {
  expect(headlineOf({ ...held, ...figures }, isCurrent).join(' ')).toBe(words);
});

test('no gang is told from gangs that are not known', () => {
  const largestGangs = [
    { pods: 1, gpusPerPod: 8 },
    { pods: 11, gpusPerPod: 1 },
  ];
  expect([{ largestGangs }, { largestGangs: [] }, {}].map(describeGangs)).toEqual([
    ['Largest gang: 1 pod of 8 GPUs', 'or 11 pods of 1 GPU'],
    ['No gang fits'],
    [],
  ]);
});

test.each([
  [{ nominal: 64, limit: 96, used: 72, borrowed: 8 }, '72 in use: its own 64, and 8 borrowed; at most 96'],
  [{ nominal: 64, limit: 64, used: 0, borrowed: 0 }, '0 of 64 in use'],
  [{ limit: 16, used: 4, borrowed: 0 }, '4 in use; at most 16'],
])('the quota %j', (quota, words) => expect(describeQuota(quota)).toBe(words));

test('what a person may not list is counted', () => {
  expect(describeUnnamed({ items: [], hidden: { count: 2, gpus: 16 } })).toEqual([
    { words: '2 that you may not list', gpus: 16 },
  ]);
});
