import type { JobSummary } from '@/lib/api/jobs';
import { TrainwatchError } from '@/lib/util/errors';
import type { JobSet } from './cause';
import { isNamedBy } from './clusters';
import { isShownBy } from './counts';
import { isOwnedBy } from './search/fields';
import { parseSearch, type Search } from './search/search';
import { sweepOf } from './sweeps';

/** These are also the names in the query string. `show` is a group, or `faults`; `cause` is a common cause's id. */
export const FILTER_NAMES = [
  'q',
  'cluster',
  'namespace',
  'kind',
  'state',
  'finding',
  'show',
  'cause',
  'owner',
  'team',
  'sweep',
] as const;

export type Filters = Partial<Record<(typeof FILTER_NAMES)[number], string>>;

/** The value of the filter `cause` that shows the jobs that still run on a cause's node. */
export function stillRunningFilter({ id }: JobSet): string {
  return `${id}/running`;
}

export function hasFilters(filters: Filters): boolean {
  return FILTER_NAMES.some((name) => filters[name]);
}

/** The search, or what is wrong with it. */
export function searchIn({ q }: Filters): Search | string {
  try {
    return parseSearch(q);
  } catch (error) {
    if (error instanceof TrainwatchError) return error.message;
    throw error;
  }
}

/** A job must pass every filter. None passes a search that cannot be read. */
export function filterJobs(jobs: readonly JobSummary[], filters: Filters, causes: readonly JobSet[] = []): JobSummary[] {
  const { cluster, namespace, kind, state, finding, show, cause, owner, team, sweep } = filters;
  const search = searchIn(filters);
  if (typeof search === 'string') return [];
  const isChosen = (id: string): boolean => cause !== undefined && isNamedBy(id, cause);
  const sharingCause = new Set(
    causes.flatMap(
      (one) => (isChosen(one.id) ? one.jobs : isChosen(stillRunningFilter(one)) ? one.stillRunning : undefined) ?? [],
    ),
  );
  return jobs.filter(
    (job) =>
      (!cluster || job.cluster === cluster) &&
      (!namespace || job.namespace === namespace) &&
      (!kind || job.kindLabel === kind) &&
      (!state || job.state === state || job.phase === state) &&
      (!owner || isOwnedBy(job, owner)) &&
      (!team || job.team === team) &&
      (!sweep || isNamedBy(sweepOf(job) ?? '', sweep)) &&
      (!finding || job.findings.some(({ code }) => code === finding)) &&
      (!show || isShownBy(job, show)) &&
      (!cause || sharingCause.has(job.id)) &&
      search.matches(job),
  );
}

/** The values that each menu of filters has to offer. */
export function filterChoices(
  jobs: readonly JobSummary[],
): Record<'namespace' | 'kind' | 'state' | 'finding' | 'owner', string[]> {
  const distinct = (values: string[]): string[] => [...new Set(values)].sort();
  return {
    namespace: distinct(jobs.map((job) => job.namespace)),
    kind: distinct(jobs.map((job) => job.kindLabel)),
    state: distinct(jobs.flatMap((job) => [job.state, job.phase ?? job.state])),
    owner: distinct(jobs.flatMap((job) => job.owner ?? [])),
    finding: distinct(jobs.flatMap((job) => job.findings.map(({ code }) => code))),
  };
}
