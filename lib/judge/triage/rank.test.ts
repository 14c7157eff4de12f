import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FINDING_CODES } from '@/lib/api/findings';
import { countJobs, COUNTS, countsOf, isShownBy } from './counts';
import { finding, job, minutesAgo, names, NOW } from './job.fixture';
import { costOf, rankJobs } from './rank';
import { gpuHoursWasted, totalWaste, wasteBy } from './waste';

const wasting = (name, code, gpus, minutes, more) =>
  job(name, { findings: [finding(code, minutes)], gpusWasted: gpus, wastedSince: minutesAgo(minutes), ...more });

const DAY = 24 * 60;
const failed = (name, minutes) => job(name, { state: 'Failed', stateSince: minutesAgo(minutes) });

const WORST_FIRST = [
  wasting('most-gpus', 'partial-gang', 64, 60),
  wasting('eight-gpus-hung', 'training-stalled', 8, 15),
  wasting('eight-gpus-for-longer', 'completion-not-recorded', 8, 30),
  wasting('eight-gpus-briefly', 'completion-not-recorded', 8, 15),
  wasting('two-gpus-for-long', 'completion-not-recorded', 2, 600, { namespace: 'speech' }),
  job('hung-with-no-gpu', { findings: [finding('training-stalled')] }),
  job('unjudged-with-gpus', { error: 'It is malformed.', gpusHeld: 16 }),
  job('crashing-with-gpus', { findings: [finding('crash-looping')], gpusHeld: 8 }),
  failed('just-failed', 1),
  job('failure-not-recorded', { findings: [finding('failure-not-recorded', 30)] }),
  failed('failed-today', DAY - 1),
  job('unjudged', { error: 'Its pods cannot be seen.' }),
  job('crashing', { findings: [finding('crash-looping')] }),
  job('worse-status', { findings: [finding('completion-not-recorded')] }),
  job('harmless-status', { findings: [finding('replica-counts-differ')], gpusHeld: 512 }),
  job('left-over', { state: 'Succeeded', findings: [finding('ttl-overdue')] }),
  job('stale', { stale: true }),
  job('newer', { createdAt: minutesAgo(1) }),
  job('older'),
  job('queued', { state: 'Suspended', findings: [finding('waiting-in-queue')] }),
  failed('failed-last-week', 7 * DAY),
  job('succeeded', { state: 'Succeeded', createdAt: minutesAgo(1) }),
];

test('jobs rank by what they cost now, in whatever order they come', () => {
  const shuffled = fc.shuffledSubarray(WORST_FIRST, { minLength: WORST_FIRST.length });
  fc.assert(
    fc.property(shuffled, (jobs) => void expect(names(rankJobs(jobs, NOW))).toEqual(names(WORST_FIRST))),
    { seed: 1 },
  );
});

test('time alone moves no row, until a failure is a day old', () => {
  const jobs = WORST_FIRST.filter(({ name }) => name !== 'failed-today');
  expect(names(rankJobs(jobs, NOW + 20 * 3_600_000))).toEqual(names(jobs));
});

test('a failure of unknown age is taken as new', () => {
  expect(costOf(job('a', { state: 'Failed', stateSince: undefined }), NOW)).toBe('failed');
});

test('each count is what its filter lists', () => {
  const counts = countJobs(WORST_FIRST);
  expect(counts).toEqual({ hung: 2, failed: 4, wasting: 5, disagree: 6, waiting: 1, other: 3, unjudged: 2 });
  for (const count of COUNTS) expect(WORST_FIRST.filter((one) => isShownBy(one, count))).toHaveLength(counts[count]);
});

test('what needs attention includes every failed job, and is in some count', () => {
  const hidden = WORST_FIRST.filter((one) => !isShownBy(one, 'faults'));
  expect(names(hidden)).toEqual(['stale', 'newer', 'older', 'queued', 'succeeded']);
  for (const code of FINDING_CODES) expect(countsOf(job('a', { state: 'Suspended', findings: [finding(code)] }))).not.toEqual([]);
});

test('waste is summed by namespace, most GPUs first', () => {
  const parts = wasteBy('namespace', WORST_FIRST, NOW);
  expect(parts).toEqual([
    { name: 'vision', gpus: 88, gpuHours: 72 },
    { name: 'speech', gpus: 2, gpuHours: 20 },
  ]);
  expect(totalWaste(parts)).toEqual({ gpus: 90, gpuHours: 92 });
});

test('waste with no start, or one in the future, has no hours yet', () => {
  expect(gpuHoursWasted(job('a', { gpusWasted: 4 }), NOW)).toBe(0);
  expect(gpuHoursWasted(job('b', { gpusWasted: 4, wastedSince: minutesAgo(-5) }), NOW)).toBe(0);
});
