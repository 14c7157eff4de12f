import { existsSync } from 'node:fs';
import { combinedSync, placed, sentencesOf } from '@/lib/api/clusters';
import { noMatchText } from '@/lib/api/search';
import { undecidedIn, undecidedNote } from '@/lib/judge/triage/search/no-match';
import { searchJobs, type Search } from '@/lib/judge/triage/search/search';
import type { JobReport } from '@/lib/judge/views/detail';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { iso } from '@/lib/model/time';
import type { ClusterChoice } from '@/lib/server/settings';
import { notFound } from '@/lib/util/errors';
import { asJson, plain, print, tell } from '@/lib/util/terminal';
import { joined } from '@/lib/util/words';
import { graceOf, jobNamedIn, nowOf, refuseArguments, scopeForOneJob, scopeOf, selectorOf } from './common';
import { failOnFlag, failOnOf, type FailOn } from './fail-on';
import { usageError, type Flags } from './flags';
import type { Question } from './look';
import type { Command } from './program';
import { findingsAskedBy, fixedPartOf, SEARCH_FLAG, searchOf } from './search-flag';
import { logRateOf } from './signal-flags';
import { attemptOn, choicesOf, jobsIn, lookAtSource, openSources, partOf, SOURCE_FLAGS, type Part, type Source } from './sources';
import { tableOf } from './table';

const FLAGS = {
  output: { value: 'FORMAT', short: 'o', help: 'table or json. Default: table.' },
  selector: {
    value: 'SELECTOR',
    short: 'l',
    repeats: true,
    help: 'Only jobs with these labels, as for kubectl.',
    noVariable: true,
  },
  search: SEARCH_FLAG,
  'fail-on': failOnFlag('disagreement'),
  ...SOURCE_FLAGS,
};

type CheckFlags = Flags<keyof typeof FLAGS>;

function wantedJob(flags: CheckFlags): Question['wanted'] {
  const [word] = flags.positionals;
  if (word === undefined) return undefined;
  const isMeantAsJob = /^[a-z][\w.]*\/[a-z0-9-]+$/i.test(word) && !existsSync(word);
  if (!isMeantAsJob && !CATALOG.kindByAnyName(word.split('/')[0] ?? '')) refuseArguments(flags);
  if (flags.list('selector').length > 0) throw usageError('Name one job, or select jobs with -l, but not both.');
  if (flags.isGiven('search')) throw usageError('Name one job, or find jobs with --search, but not both.');
  return jobNamedIn(flags);
}

function questionOf(flags: CheckFlags, clusters: readonly ClusterChoice[], search: Search): Question & { failOn: FailOn } {
  const wanted = wantedJob(flags);
  const failOn = failOnOf(flags, 'disagreement', logRateOf(flags), clusters, findingsAskedBy(search));
  // A log that cannot be read may hold the cause that is sought.
  const names = { ...failOn.names, logs: failOn.names.logs || search.terms.some(({ field }) => field === 'cause') };
  const needsLogs = names.logs || failOn.values.includes('notice');
  return {
    wanted,
    failOn: { ...failOn, names },
    scope: wanted ? scopeForOneJob(flags) : scopeOf(flags),
    graceMs: graceOf(flags),
    now: nowOf(flags),
    hasLabels: selectorOf(flags),
    readsAllLogs: wanted !== undefined || flags.text('logs') === 'on' || needsLogs,
  };
}

async function partIn(source: Source, question: Question, search: Search): Promise<Part> {
  // Any other term needs every job's logs, to say truly whether it finds nothing.
  const isFixed = search.terms.length > 0 && fixedPartOf(search).terms.length === search.terms.length;
  const isSought: Question['isSought'] = isFixed ? (job) => search.matches(placed(source.place, job)) : undefined;
  const look = lookAtSource(source, { ...question, isSought });
  try {
    return partOf(source, question, await (source.place.isOneOfSeveral ? attemptOn(source, look) : look));
  } finally {
    source.connection?.client.close();
  }
}

/** A MultiKueue job's two parts are one job. */
function requireOneCluster(parts: readonly Part[], jobs: readonly JobReport[]): void {
  if (parts.every(({ missing }) => missing))
    throw notFound(sentencesOf(parts, ({ missing = '' }) => [missing], parts.length > 1).join(' '));
  const isManager = ({ multiKueue }: JobReport): boolean => multiKueue?.role === 'manager' && multiKueue.other !== undefined;
  const clusters = [...new Set(jobs.flatMap((job) => (isManager(job) ? [] : (job.cluster ?? []))))].sort();
  if (clusters.length > 1)
    throw usageError(
      `${joined(clusters)} each have a job called ${jobs[0]?.name}. Give --context once, for the one that you mean.`,
    );
}

async function run(flags: CheckFlags): Promise<number> {
  const output = flags.choice('output', ['table', 'json']);
  const clusters = choicesOf(flags);
  const search = searchOf(flags);
  const question = questionOf(flags, clusters, search);
  const sources = await openSources(flags, clusters, question.scope);
  const parts = await Promise.all(sources.map((source) => partIn(source, question, search)));
  const all = jobsIn(parts);
  if (question.wanted) requireOneCluster(parts, all);
  const [{ name: cluster, now, timeSource, sync: firstSync }] = parts as [Part];
  const areSeveral = parts.length > 1;
  const read = areSeveral ? combinedSync(parts.map((part) => ({ name: part.name, ...part.sync }))) : firstSync;
  const { namespaces } = question.scope;
  const { jobs, noMatch } = searchJobs(all, search, { sync: read, namespaces, selectors: flags.list('selector') });
  const undecided = undecidedIn(all, search.terms);
  const sync = undecided.length > 0 && !noMatch ? { ...read, notes: [...read.notes, undecidedNote(undecided)] } : read;
  const connected = areSeveral ? parts.map((part) => ({ name: part.name, now: iso(part.now) })) : undefined;

  for (const problem of sentencesOf(parts, (part) => [part.sync.problem ?? []].flat(), areSeveral))
    tell(`trainwatch: ${problem}`);
  if (output === 'json') await print(asJson({ cluster, connected, now: iso(now), timeSource, sync, jobs, noMatch }));
  else if (all.length > 0 || !sync.problem) {
    const notes = sync.notes.map((note) => `Note: ${plain(note)}`);
    await print(
      [
        plain(`${joined(parts.map(({ name }) => name))} at ${iso(now)} (${timeSource})`),
        ...(noMatch ? [plain(noMatchText(noMatch))] : tableOf(jobs, parts)),
        ...(notes.length > 0 ? ['', ...notes] : []),
      ].join('\n'),
    );
  }
  if (jobs.some(question.failOn.matches)) return 1;
  const hasUnjudged = [...jobs, ...undecided].some(({ error }) => error);
  return sync.problem || parts.some(({ isIncomplete }) => isIncomplete) || hasUnjudged ? 2 : 0;
}

export const check: Command<keyof typeof FLAGS> = {
  summary: 'Judge every job or one job once, on clusters or in a dump, and print the verdict.',
  usage: '[KIND/NAME] [flags]',
  details: `Exit code 0: no job disagrees. 1: some do, or match --fail-on. 2: could not tell.
Only the jobs that -l and --search leave count. If none is left, it says why, and the code is 0 or 2.

Examples:
  trainwatch check -n vision
  trainwatch check pytorchjob/sft -n llm
  trainwatch check --context east --context west
  trainwatch check -l team=vision --fail-on notice,failed
  trainwatch check -q 'kind=pytorchjob node:gpu-57'
  kubectl get pytorchjobs,pods,events -A -o json | trainwatch check --file -`,
  flags: FLAGS,
  run,
};
