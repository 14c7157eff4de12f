// Says why a search found nothing, and claims no more than was seen.
import type { JobSummary } from '@/lib/api/jobs';
import type { NoMatch } from '@/lib/api/search';
import type { Sync } from '@/lib/api/stream';
import { joined, named } from '@/lib/util/words';
import { FIELD_NAMES, FIELDS, type JobTest } from './fields';
import { labelsOf } from './match';
import type { Term } from './parse';
import { doubtOnSamples } from './unsampled';

const MOST_SUGGESTED = 6;

type Tested = Term & { matches: JobTest };

/** Where the rows came from. */
export interface Searched {
  /** Any note in it means that something was left out. */
  sync: Pick<Sync, 'state' | 'notes' | 'problem' | 'forbidden' | 'clusters'>;
  /** The person's rights or the server's settings may leave jobs out. */
  isLimited?: boolean;
  /** What was asked for, if not all. */
  namespaces?: readonly string[];
  clusters?: readonly string[];
  selectors?: readonly string[];
  /** Default: `job`. */
  noun?: string;
}

const isBehind = ({ state, problem }: Searched['sync']): boolean => state === 'stale' || state === 'syncing' || Boolean(problem);

function doubtIn(sync: Searched['sync']): string | undefined {
  const behind = sync.clusters?.filter(isBehind).map(({ name }) => name) ?? [];
  if (behind.length > 0)
    return `There may be one in ${joined(behind, 'or')}, which ${behind.length > 1 ? 'are' : 'is'} not read or not up to date.`;
  if (isBehind(sync)) return 'There may be one, as the list is not complete or not up to date.';
  return sync.forbidden && 'You may not list the jobs here.';
}

function scopeOf({ namespaces = [], clusters = [], selectors = [], noun = 'job' }: Searched): string | undefined {
  const limits = [
    selectors.length > 0 && `with the labels ${selectors.join()}`,
    namespaces.length > 0 && `in ${joined(namespaces)}`,
    clusters.length > 0 && `on ${joined(clusters)}`,
  ].filter(Boolean);
  return limits.length > 0 ? `Only the ${noun}s ${limits.join(' ')} were searched.` : undefined;
}

function valuesIn(jobs: readonly JobSummary[], { field, label }: Term): string[] {
  const values = new Set<string>();
  for (const job of jobs) {
    if (field && field !== 'pod') for (const value of FIELDS[field].values(job)) values.add(value);
    if (!field) for (const [key, value] of labelsOf(job)) if (key === label) values.add(value);
  }
  return [...values].sort();
}

function hintFor(term: Term, jobs: readonly JobSummary[]): string | undefined {
  const { field, label, sign, isNegated, values: typed } = term;
  if (isNegated || !(field ?? label)) return undefined;
  const values = valuesIn(jobs, term);
  if (!field && values.length === 0)
    return sign && `None has the label ${label}, and it is not a field. The fields are ${joined(FIELD_NAMES)}.`;
  const closest = [Infinity, 3]
    .map((length) => values.filter((value) => typed.some((own) => value.toLowerCase().includes(own.slice(0, length)))))
    .find(({ length }) => length > 0);
  const offered = closest ?? (values.length <= MOST_SUGGESTED ? values : []);
  return offered.length > 0 ? `For ${field ?? label}, try ${joined(offered.slice(0, MOST_SUGGESTED), 'or')}.` : undefined;
}

/** As few terms as still match no job together. */
function conflictIn(jobs: readonly JobSummary[], terms: readonly Tested[]): Tested[] {
  const failedBy = jobs.map((job) => terms.filter(({ matches }) => !matches(job)));
  const needed = new Set(terms);
  for (const term of terms) {
    needed.delete(term);
    if (!failedBy.every((failed) => failed.some((one) => needed.has(one)))) needed.add(term);
  }
  return terms.filter((term) => needed.has(term));
}

/** For `state=failed state=pending`, which means both. */
function hintForEither(terms: readonly Term[]): string | undefined {
  const keys = new Set(terms.map(({ field, label, isNegated }) => (isNegated ? undefined : (field ?? label))));
  const [key] = keys;
  return key && keys.size === 1 ? `For any of them, write ${key}:${terms.flatMap(({ values }) => values).join()}.` : undefined;
}

const FROM_A_VERDICT: readonly (string | undefined)[] = ['state', 'finding', 'cause'];
const FROM_PODS: readonly (string | undefined)[] = ['pod', 'node', 'sweep'];

/** A plain word is taken for a pod's name if it begins with the job's, as most pods' names do. */
function isUnknown({ podNames, name }: JobSummary, { field, label, values }: Term): boolean {
  if (FROM_A_VERDICT.includes(field)) return true;
  const namesPod = !field && !label && values.some((word) => word.replace(/^\w+\//, '').startsWith(`${name}-`));
  return podNames === undefined && (namesPod || FROM_PODS.includes(field));
}

/** Those that could not be judged, and fail only terms that a verdict or their unseen pods would answer. */
export const undecidedIn = (jobs: readonly JobSummary[], terms: readonly Tested[]): JobSummary[] =>
  jobs.filter((job) => {
    const failed = job.error ? terms.filter(({ matches }) => !matches(job)) : [];
    return failed.length > 0 && failed.every((term) => isUnknown(job, term));
  });

export const undecidedNote = (jobs: readonly JobSummary[]): string => `${named(jobs)} could not be judged, and may match.`;

/** No job matches all of `terms`. */
export function whyNoMatch(jobs: readonly JobSummary[], terms: readonly Tested[], searched: Searched): NoMatch {
  const { sync, isLimited, noun = 'job' } = searched;
  const undecided = undecidedIn(jobs, terms);
  const doubt = doubtIn(sync) ?? (undecided.length > 0 ? undecidedNote(undecided) : doubtOnSamples(jobs, terms));
  const certain = !doubt && !isLimited && sync.notes.length === 0;
  const job = certain ? noun : `${noun} that can be seen`;
  const answer = (
    reason: NoMatch['reason'],
    atFault: readonly Term[],
    message: string,
    hints: (string | undefined)[],
  ): NoMatch => ({
    reason,
    terms: atFault.map(({ typed }) => typed),
    certain,
    message,
    notes: [...new Set([doubt, scopeOf(searched), ...hints].filter((note) => note !== undefined))],
  });
  const quoted = (some: readonly Term[]): string[] => some.map(({ typed }) => (/["“']/.test(typed) ? typed : `“${typed}”`));

  if (jobs.length === 0) return answer('no-jobs', [], `There is no ${job}${certain ? ' to search' : ''}.`, []);
  const fruitless = terms.filter(({ matches }) => !jobs.some(matches));
  if (fruitless.length > 0) {
    const hints = fruitless.map((term) => hintFor(term, jobs));
    return answer('terms', fruitless, `No ${job} matches ${joined(quoted(fruitless), 'or')}.`, hints);
  }
  const conflict = conflictIn(jobs, terms);
  const message = `${joined(quoted(conflict))} each match, but no ${job} matches ${conflict.length > 2 ? 'them all' : 'both'}.`;
  return answer('together', conflict, message, [hintForEither(conflict)]);
}
