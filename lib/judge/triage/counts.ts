// The counts above the list. Each is also a value of the filter `show`.
import type { JobSummary } from '@/lib/api/jobs';
import { groupOf, isFault } from './groups';

export const COUNTS = ['disagree', 'unjudged', 'notice', 'running', 'waiting', 'failed', 'succeeded'] as const;

export type Count = (typeof COUNTS)[number];

/** Some operators say Running before any pod is scheduled, or while only some are. */
function isWaiting(job: JobSummary): boolean {
  const has = (phase: 'Pending' | 'Running'): boolean => job.replicas.some(({ phases }) => phases[phase]);
  const isLive = ['Unknown', 'Pending', 'Running'].includes(job.state);
  const isBlocked = job.findings.some(({ code }) => code === 'pods-cannot-start');
  return groupOf(job) === 'waiting' || (isLive && has('Pending') && (isBlocked || job.state !== 'Running' || !has('Running')));
}

/** A job that waits or has failed is counted as that, even if it also has a warning. */
export function isShownBy(job: JobSummary, show: string): boolean {
  const group = groupOf(job);
  if (show === 'faults') return isFault(group);
  if (show === 'waiting') return isWaiting(job);
  if (show === 'running') return group === 'running' && !isWaiting(job);
  if (show === 'failed') return job.state === 'Failed';
  return show === 'succeeded' ? group === 'finished' && job.state === 'Succeeded' : group === show;
}

export function countJobs(jobs: readonly JobSummary[]): Record<Count, number> {
  const counts = { disagree: 0, unjudged: 0, notice: 0, running: 0, waiting: 0, failed: 0, succeeded: 0 };
  for (const job of jobs) for (const count of COUNTS) if (isShownBy(job, count)) counts[count]++;
  return counts;
}
