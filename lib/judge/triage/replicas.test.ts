import { expect, test } from 'vitest';
import { job } from './job.fixture';
import { describePods } from './replicas';

const replicas = [
  { type: 'Chief', wanted: 1, phases: {} },
  { type: 'Worker', wanted: 4, phases: { Failed: 1, Running: 2 }, terminating: 1 },
];

test('a live job has missing pods', () => {
  expect(describePods(job('a', { replicas }))).toBe('Chief: 1 Missing; Worker: 2 Running, 1 Failed, 1 Missing (1 terminating)');
});

test.each([{ state: 'Succeeded' }, { state: 'Suspended' }, { error: 'Its pods cannot be seen.' }])(
  'no pod is called missing under %j',
  (more) => {
    expect(describePods(job('a', { replicas, ...more }))).toBe('Chief: no pods; Worker: 2 Running, 1 Failed (1 terminating)');
  },
);
