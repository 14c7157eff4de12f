import { expect, test } from 'vitest';
import { backoffMs } from './backoff';

test.each([
  [0, 250, 500],
  [1, 500, 1000],
  [2, 1000, 2000],
  [40, 4000, 8000],
  [5000, 4000, 8000],
])('after %i failures the wait is from %i to %i ms', (failures, least, most) => {
  expect([0, 1].map((random) => backoffMs(failures, { firstMs: 500, maxMs: 8000 }, random))).toEqual([least, most]);
});
