// The filter that lists the jobs whose wasted GPUs keep another waiting.
import type { JobSummary } from '@/lib/api/jobs';
import type { JobSet } from './cause';

const PREFIX = '/blocks/';

/** A value of the filter `cause`. */
export const inTheWayOf = (id: string): string => `${PREFIX}${id}`;

/** The id of the job that waits, if that filter is one of these. */
export const waiterOf = (filter: string | undefined): string | undefined =>
  filter?.startsWith(PREFIX) ? filter.slice(PREFIX.length) : undefined;

export function jobsInTheWay(filter: string | undefined, jobs: ReadonlyMap<string, JobSummary>): JobSet[] {
  const blocked = jobs.get(waiterOf(filter) ?? '')?.blockedByWaste;
  return filter && blocked ? [{ id: filter, jobs: blocked.jobs }] : [];
}
