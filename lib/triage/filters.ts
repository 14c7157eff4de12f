import type { JobSummary } from '@/lib/api/jobs';
import type { Cause } from './causes';
import { groupOf, isFault } from './groups';
import { perJob } from './per-job';

/** These are also the names in the query string. `show` is a group, or `faults`; `cause` is a common cause's id. */
export const FILTER_NAMES = ['q', 'namespace', 'kind', 'state', 'finding', 'show', 'cause'] as const;

export type Filters = Partial<Record<(typeof FILTER_NAMES)[number], string>>;

const searchText = perJob((job) =>
  [
    `${job.namespace}/${job.name}`,
    job.kindLabel,
    job.state,
    job.phase,
    job.error,
    job.note,
    ...job.findings.flatMap((finding) => [finding.code, finding.message, ...(finding.nodes ?? [])]),
  ]
    .join('\n')
    .toLowerCase(),
);

export function hasFilters(filters: Filters): boolean {
  return FILTER_NAMES.some((name) => filters[name]);
}

/** A job must pass every filter, and hold every word of the search; a word after `-` must be absent. */
export function filterJobs(jobs: readonly JobSummary[], filters: Filters, causes: readonly Cause[] = []): JobSummary[] {
  const { namespace, kind, state, finding, show, cause } = filters;
  const words = (filters.q ?? '')
    .toLowerCase()
    .split(/\s+/)
    .filter((word) => word && word !== '-');
  const sharingCause = new Set(causes.find(({ id }) => id === cause)?.jobs);
  return jobs.filter(
    (job) =>
      (!namespace || job.namespace === namespace) &&
      (!kind || job.kindLabel === kind) &&
      (!state || job.state === state) &&
      (!finding || job.findings.some(({ code }) => code === finding)) &&
      (!show || (show === 'faults' ? isFault(groupOf(job)) : groupOf(job) === show)) &&
      (!cause || sharingCause.has(job.id)) &&
      words.every((word) => (word.startsWith('-') ? !searchText(job).includes(word.slice(1)) : searchText(job).includes(word))),
  );
}

/** The values that each menu of filters has to offer. */
export function filterChoices(jobs: readonly JobSummary[]): Record<'namespace' | 'kind' | 'state' | 'finding', string[]> {
  const distinct = (values: string[]): string[] => [...new Set(values)].sort();
  return {
    namespace: distinct(jobs.map((job) => job.namespace)),
    kind: distinct(jobs.map((job) => job.kindLabel)),
    state: distinct(jobs.map((job) => job.state)),
    finding: distinct(jobs.flatMap((job) => job.findings.map(({ code }) => code))),
  };
}
