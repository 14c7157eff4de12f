import type { JobState, JobSummary } from '@/lib/api/jobs';

/** Each job is in exactly one. Worst first. */
export const GROUPS = ['disagree', 'unjudged', 'notice', 'running', 'waiting', 'finished'] as const;

export type Group = (typeof GROUPS)[number];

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
