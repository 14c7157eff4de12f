import { expect, test } from 'vitest';
import { finding, job, minutesAgo, NOW } from './job.fixture';
import { describeProgress, shareDone } from './progress';

const ON_ITS_WAY = { step: 417, total: 3600, secondsLeft: 8625, loss: 1.23456, checkedAt: minutesAgo(1) };

test.each([
  [ON_ITS_WAY, 'Step 417 of 3,600 · 2 h left · loss 1.235'],
  [{ step: 0, loss: 0 }, 'Step 0 · loss 0'],
  [{ epoch: 3, step: 48, total: 120 }, 'Epoch 3, step 48 of 120'],
  [{ percent: 99.7, secondsLeft: 30 }, '99% done · 30 s left'],
  [{ step: 9, lossNotFinite: 'NaN' }, 'Step 9 · loss NaN'],
  [{ loss: 3.1e30 }, 'loss 3.10e+30'],
  [{ checkedAt: minutesAgo(1) }, undefined],
])('%j reads %s', (progress, words) => {
  expect(describeProgress(job('a', { progress }), NOW)).toBe(words);
});

test.each([
  ['has hung', { findings: [finding('training-stalled')] }],
  ['has failed', { state: 'Failed' }],
  ['was last read long ago', { progress: { ...ON_ITS_WAY, checkedAt: minutesAgo(11) } }],
])('no time left is promised for a job that %s', (_, more) => {
  expect(describeProgress(job('a', { progress: ON_ITS_WAY, ...more }), NOW)).toBe('Step 417 of 3,600 · loss 1.235');
});

test('steps within an epoch give no share of the run', () => {
  expect([shareDone({ step: 30, total: 120 }), shareDone({ step: 30, total: 120, epoch: 2 })]).toEqual([0.25, undefined]);
});
