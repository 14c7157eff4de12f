import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countJobs } from './counts';
import { finding, job, minutesAgo, names, NOW } from './job.fixture';
import { rankJobs } from './rank';
import { gpuHoursWasted, totalWaste, wasteBy } from './waste';

const wasting = (name, code, gpus, minutes, more) =>
  job(name, { findings: [finding(code, minutes)], gpusWasted: gpus, wastedSince: minutesAgo(minutes), ...more });

const WORST_FIRST = [
  wasting('notice-64-hours', 'partial-gang', 64, 60),
  wasting('two-gpus-for-long', 'completion-not-recorded', 2, 600, { namespace: 'speech' }),
  wasting('eight-gpus-briefly', 'completion-not-recorded', 8, 30),
  job('worse-disagreement', { findings: [finding('completion-not-recorded')] }),
  job('lesser-disagreement', { findings: [finding('replica-counts-differ')] }),
  job('unjudged', { error: 'Its pods cannot be seen.' }),
  job('notice', { findings: [finding('crash-looping')] }),
  job('newer', { createdAt: minutesAgo(1) }),
  job('older'),
  job('queued', { state: 'Suspended', findings: [finding('waiting-in-queue')] }),
  job('failed', { state: 'Failed' }),
  job('succeeded', { state: 'Succeeded', createdAt: minutesAgo(1) }),
];

test('faults rank by GPU-hours, then by severity, in whatever order the jobs come', () => {
  const shuffled = fc.shuffledSubarray(WORST_FIRST, { minLength: WORST_FIRST.length });
  fc.assert(
    fc.property(shuffled, (jobs) => void expect(names(rankJobs(jobs, NOW))).toEqual(names(WORST_FIRST))),
    { seed: 1 },
  );
});

test('a job that could not be judged never counts as running, and a queued one is no fault', () => {
  expect(countJobs(WORST_FIRST)).toEqual({
    disagree: 4,
    unjudged: 1,
    notice: 2,
    running: 2,
    waiting: 1,
    failed: 1,
    succeeded: 1,
  });
});

test('waste is summed by namespace, most GPUs first', () => {
  const parts = wasteBy('namespace', WORST_FIRST, NOW);
  expect(parts).toEqual([
    { name: 'vision', gpus: 72, gpuHours: 68 },
    { name: 'speech', gpus: 2, gpuHours: 20 },
  ]);
  expect(totalWaste(parts)).toEqual({ gpus: 74, gpuHours: 88 });
});

test('waste with no start, or one in the future, has no hours yet', () => {
  expect(gpuHoursWasted(job('a', { gpusWasted: 4 }), NOW)).toBe(0);
  expect(gpuHoursWasted(job('b', { gpusWasted: 4, wastedSince: minutesAgo(-5) }), NOW)).toBe(0);
});

test('a hung or diverged job comes first, even with no GPU', () => {
  const costly = job('costly', { findings: [finding('completion-not-recorded')], gpusWasted: 64, wastedSince: minutesAgo(600) });
  const hung = job('hung', { findings: [finding('training-stalled')] });
  const diverged = job('diverged', { findings: [finding('loss-not-finite')], gpusWasted: 1, wastedSince: minutesAgo(5) });
  expect(names(rankJobs([costly, hung, diverged], NOW))).toEqual(['diverged', 'hung', 'costly']);
});
