import { expect, it } from 'vitest';
import { createLogBudget } from './budget';

it('grants less as it fills, then refuses', () => {
  const budget = createLogBudget(8);
  expect([3, 20, 20, 20, 20].map((wanted) => budget.take(wanted).streams)).toEqual([3, 2, 1, 1, 1]);
  expect(() => budget.take(1)).toThrow(expect.objectContaining({ code: 'too-many-logs', status: 503 }));
});

it('takes a lease back only once', () => {
  const budget = createLogBudget(8);
  budget.take(1);
  const lease = budget.take(2);
  lease.release();
  lease.release();
  expect(budget.inUse()).toBe(1);
});
