import { FINDING_CODES } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import type { Now } from './clusters';
import { groupOf, GROUPS, isFault } from './groups';
import { perObject } from '@/lib/util/per-object';
import { isHungOrDiverged } from './progress';
import { gpuHoursWasted } from './waste';

const standingOf = perObject((job: JobSummary) => {
  const group = groupOf(job);
  const fault = isFault(group);
  const worst = fault ? job.findings[0] : undefined;
  return {
    hung: Number(isHungOrDiverged(job)),
    fault: Number(fault),
    group: GROUPS.indexOf(group),
    finding: worst ? FINDING_CODES.indexOf(worst.code) : FINDING_CODES.length,
    failed: Number(job.state === 'Failed'),
    createdAt: Date.parse(job.createdAt ?? '') || 0,
  };
});

/**
 * Hung and diverged jobs first, as only a person can end them. Then other faults, by the GPU-hours that they have wasted and then by
 * severity. The rest are newest first, failed before succeeded.
 */
export function rankJobs<Job extends JobSummary>(jobs: readonly Job[], now: Now): Job[] {
  return jobs
    .map((job) => ({ job, standing: standingOf(job), hours: gpuHoursWasted(job, now) }))
    .sort(
      (a, b) =>
        b.standing.hung - a.standing.hung ||
        b.standing.fault - a.standing.fault ||
        b.hours - a.hours ||
        b.job.gpusWasted - a.job.gpusWasted ||
        a.standing.group - b.standing.group ||
        a.standing.finding - b.standing.finding ||
        b.standing.failed - a.standing.failed ||
        b.standing.createdAt - a.standing.createdAt ||
        (a.job.id < b.job.id ? -1 : 1),
    )
    .map(({ job }) => job);
}
