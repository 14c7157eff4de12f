import { expect, it } from 'vitest';
import { LogBudget } from './budget';

const { signal } = new AbortController();

it('grants less as it fills, then refuses', () => {
  const budget = new LogBudget(8);
  expect([3, 20, 20, 20, 20].map((wanted) => budget.take(wanted, signal))).toEqual([3, 2, 1, 1, 1]);
  expect(() => budget.take(1, signal)).toThrow(expect.objectContaining({ code: 'too-many-logs', status: 503 }));
});

it('takes a lease back only once', () => {
  const budget = new LogBudget(8);
  budget.take(1, signal);
  const lease = new AbortController();
  budget.take(2, lease.signal);
  lease.abort();
  lease.abort();
  expect(budget.inUse).toBe(1);
});
