import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';

test('each phase but the last is marked as an earlier one, so that the timeline can draw it', () => {
  const conditions = ['Pending', 'Running', 'Completing'].map((status) => ({ status }));
  const job = scene('vcjob-stuck-completing').with((one) => Object.assign(one.job.status, { conditions }));
  expect(job.detail().conditions.map(({ type, isEarlierPhase }) => [type, isEarlierPhase])).toEqual([
    ['Pending', true],
    ['Running', true],
    ['Completing', undefined],
  ]);
});
