import { expect, test } from 'vitest';
import { groupOf } from './groups';
import { job } from './job.fixture';

test('orphans whose grace period has not passed are not finished', () => {
  expect(groupOf(job('gone', { state: 'Deleted', gpusHeld: 8 }))).toBe('running');
});
