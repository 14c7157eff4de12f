import type { JobSummary } from '@/lib/api/jobs';
import type { JobSet } from './cause';
import { clusterOf, isNamedBy } from './clusters';
import { isShownBy } from './counts';
import { perObject } from '@/lib/util/per-object';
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

const searchText = perObject((job: JobSummary) =>
  [
    `${job.namespace}/${job.name}`,
    clusterOf(job),
    job.kindLabel,
    job.owner,
    job.team,
    job.sweep,
    job.state,
    job.phase,
    job.error,
    job.note,
    job.diagnosis?.cause,
    job.diagnosis?.message,
    job.diagnosis?.node,
    ...job.findings.flatMap((finding) => [finding.code, finding.message, ...(finding.nodes ?? [])]),
  ]
    .join('\n')
    .toLowerCase(),
);

const pairsOf = perObject(({ labels = {}, owner, team, cluster }: JobSummary) =>
  [...Object.entries(labels), ['owner', owner], ['team', team], ['cluster', cluster]].flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${value}`.toLowerCase(),
  ),
);

/** A label cannot hold an @, so an e-mail address is often stored without its domain, or with other punctuation. */
function isOwnedBy({ owner }: JobSummary, user: string): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/[@+:_.]/g, '-');
  return owner !== undefined && [user, user.replace(/@.*/, '')].some((name) => plain(name) === plain(owner));
}

const NODE_WORD = 'node:';

/** `node:NAME` takes a node's whole name, or its name without the domain, so that `node:gpu-1` does not find `gpu-10`. */
function holds(job: JobSummary, word: string): boolean {
  if (word.includes('=') && pairsOf(job).some((pair) => (word.endsWith('=') ? pair.startsWith(word) : pair === word)))
    return true;
  if (!word.startsWith(NODE_WORD)) return searchText(job).includes(word);
  const name = word.slice(NODE_WORD.length);
  return [...(job.nodes ?? []), job.diagnosis?.node].some((node) => node && (!name || `${node}.`.startsWith(`${name}.`)));
}

/** The value of the filter `cause` that shows the jobs that still run on a cause's node. */
export function stillRunningFilter({ id }: JobSet): string {
  return `${id}/running`;
}

export function hasFilters(filters: Filters): boolean {
  return FILTER_NAMES.some((name) => filters[name]);
}

/** A job must pass every filter, and hold every word of the search; a word after `-` must be absent. */
export function filterJobs(jobs: readonly JobSummary[], filters: Filters, causes: readonly JobSet[] = []): JobSummary[] {
  const { cluster, namespace, kind, state, finding, show, cause, owner, team, sweep } = filters;
  const words = (filters.q ?? '')
    .toLowerCase()
    .split(/\s+/)
    .filter((word) => word && word !== '-');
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
      words.every((word) => (word.startsWith('-') ? !holds(job, word.slice(1)) : holds(job, word))),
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
