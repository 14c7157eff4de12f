import type { JobState, JobSummary } from '@/lib/api/jobs';

/** Each job is in exactly one. */
export type Group = 'disagree' | 'unjudged' | 'notice' | 'running' | 'waiting' | 'finished';

const QUIET_GROUPS: Record<JobState, Group> = {
  Running: 'running',
  Restarting: 'running',
  Finishing: 'running',
  // Orphans have a row only while a pod of theirs has not ended.
  Deleted: 'running',
  Unknown: 'waiting',
  Pending: 'waiting',
  Suspended: 'waiting',
  Succeeded: 'finished',
  Failed: 'finished',
};

/** Another workload whose pods have all ended, which need not be its own end. */
export const hasOnlyEndedPods = ({ knownByPods, state }: JobSummary): boolean => knownByPods === true && state === 'Unknown';

export function groupOf(job: JobSummary): Group {
  if (job.disagrees) return 'disagree';
  if (job.error) return 'unjudged';
  if (job.beingFreed || job.findings.some((finding) => finding.severity === 'notice')) return 'notice';
  return hasOnlyEndedPods(job) ? 'finished' : QUIET_GROUPS[job.state];
}

export function isFault(group: Group): boolean {
  return group === 'disagree' || group === 'unjudged' || group === 'notice';
}

/** A workload whose result is not known has no pod left that runs, and one that failed. */
export const hasFailedPodsOnly = (job: JobSummary): boolean => hasOnlyEndedPods(job) && job.diagnosis !== undefined;

/** The job says so, or its pods show it. */
export const hasFailed = (job: JobSummary): boolean =>
  job.state === 'Failed' || hasFailedPodsOnly(job) || job.findings.some(({ code }) => code === 'failure-not-recorded');

/** What the filter `show=faults` lists. */
export const needsAttention = (job: JobSummary): boolean => isFault(groupOf(job)) || hasFailed(job) || job.gpusWasted > 0;
