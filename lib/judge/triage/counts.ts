// The counts above the list, in the words that the page and `check` share. Each is also a value of the filter `show`.
import type { JobSummary } from '@/lib/api/jobs';
import { perObject } from '@/lib/util/per-object';
import { groupOf, hasFailed, needsAttention } from './groups';
import { isHungOrDiverged } from './progress';

export const COUNTS = ['hung', 'failed', 'wasting', 'disagree', 'waiting', 'other', 'unjudged'] as const;

export type Count = (typeof COUNTS)[number];

export const COUNT_WORDS: Record<Count, { label: string; meaning: string; onlyIfAny?: true }> = {
  hung: { label: 'Hung', meaning: 'It runs, but its training has stopped, never started, or has a loss that is not finite' },
  failed: { label: 'Failed', meaning: 'The job says Failed, or its pods show that it has failed' },
  wasting: { label: 'Wasting GPUs', meaning: 'It holds GPUs that do no work' },
  disagree: { label: 'Status is wrong', meaning: 'Its status contradicts its pods or its policy' },
  waiting: { label: 'Waiting', meaning: 'Pending, queued, suspended or not scheduled' },
  other: { label: 'Other warnings', meaning: 'It has a warning, and is in no other count', onlyIfAny: true },
  unjudged: {
    label: 'Not judged',
    meaning: 'It is malformed or its pods cannot be seen, so it is not known to be healthy',
    onlyIfAny: true,
  },
};

/** Some operators say Running before any pod is scheduled, or while only some are. */
function isWaiting(job: JobSummary): boolean {
  const has = (phase: 'Pending' | 'Running'): boolean => job.replicas.some(({ phases }) => phases[phase]);
  const isLive = ['Unknown', 'Pending', 'Running'].includes(job.state);
  const isBlocked = job.findings.some(({ code }) => code === 'pods-cannot-start');
  return groupOf(job) === 'waiting' || (isLive && has('Pending') && (isBlocked || job.state !== 'Running' || !has('Running')));
}

/** A job may be in several: one that hangs also wastes its GPUs. One that needs attention is in at least one. */
export const countsOf = perObject((job: JobSummary): Count[] => {
  const isIn: Partial<Record<Count, boolean>> = {
    hung: isHungOrDiverged(job),
    failed: hasFailed(job),
    wasting: job.gpusWasted > 0,
    disagree: job.disagrees,
    waiting: isWaiting(job),
    unjudged: Boolean(job.error),
  };
  const counts = COUNTS.filter((count) => isIn[count]);
  return counts.length === 0 && needsAttention(job) ? ['other'] : counts;
});

/** `show` is a count, `faults`, `notice`, `running`, `succeeded` or `finished`. */
export function isShownBy(job: JobSummary, show: string): boolean {
  if (COUNTS.includes(show as Count)) return countsOf(job).includes(show as Count);
  if (show === 'faults') return needsAttention(job);
  const group = groupOf(job);
  if (show === 'running') return group === 'running' && !isWaiting(job);
  return show === 'succeeded' ? group === 'finished' && job.state === 'Succeeded' : group === show;
}

export function countJobs(jobs: readonly JobSummary[]): Record<Count, number> {
  const counts = { hung: 0, failed: 0, wasting: 0, disagree: 0, waiting: 0, other: 0, unjudged: 0 };
  for (const job of jobs) for (const count of countsOf(job)) counts[count]++;
  return counts;
}
