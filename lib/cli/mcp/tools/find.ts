import * as z from 'zod';
import { combinedSync, placed } from '@/lib/api/clusters';
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import { LONGEST_SEARCH, noMatchText } from '@/lib/api/search';
import type { Sync } from '@/lib/api/stream';
import { COUNT_WORDS, countJobs, COUNTS } from '@/lib/judge/triage/counts';
import { headlineOf, headlineText } from '@/lib/judge/triage/headline';
import { FIELD_NAMES } from '@/lib/judge/triage/search/fields';
import { undecidedIn, undecidedNote } from '@/lib/judge/triage/search/no-match';
import { parseSearch, searchJobs, type Search } from '@/lib/judge/triage/search/search';
import { troubleLines } from '@/lib/judge/triage/trouble';
import type { JobReport } from '@/lib/judge/views/detail';
import { summaryOf } from '@/lib/judge/views/summary';
import { plural } from '@/lib/util/format';
import { sampledLines } from '../../explain-samples';
import { findingsAskedBy, fixedPartOf } from '../../search-flag';
import { jobsIn, type Part } from '../../sources';
import { deletedJobs, goneInWords, type Deleted } from '../deleted';
import { headline, sentence } from '../job-words';
import { clipped, type Item, type Reply, type Section } from '../reply';
import { optionalText, tool, WHERE } from '../tool';
import { replyFrom, type Listed, type Standing, type Visit } from '../visit';

const JOBS = { usual: 20, most: 100 };
const TROUBLE_LINES = 2;
const TROUBLE_BYTES = 300;

interface Page {
  limit: number;
  offset: number;
}

const troubleOf = (job: JobSummary): string[] =>
  troubleLines(job)
    .slice(0, TROUBLE_LINES)
    .map(({ text }) => `  ${clipped(text, TROUBLE_BYTES)}`);

function liveItem(job: JobReport, now: number): Item {
  const [progress] = sampledLines({ ...job, diagnosis: undefined, gpuUse: undefined }, now);
  const unread = job.diagnosis ? 'The real cause may be another, so call explain_job.' : 'It is not known to be healthy.';
  const doubt = job.stale ? 'Not known to be current.' : job.logsUnread && `${unread} ${job.logsUnread}`;
  return [
    headline(job),
    ...troubleOf(job),
    ...[progress, doubt].flatMap((line) => (line ? `  ${clipped(line, TROUBLE_BYTES)}` : [])),
  ];
}

const deletedItem = (row: Deleted['row']): Item => [
  `${row.id} ${sentence([`${row.kindLabel} said ${row.phase ?? row.state}`, goneInWords(row), `uid ${row.uid}`])}`,
  ...troubleOf(row),
];

function pageOf<Job>(title: string, jobs: readonly Job[], { limit, offset }: Page, itemOf: (job: Job) => Item): Section {
  return {
    title,
    items: jobs.slice(offset, offset + limit).map(itemOf),
    total: jobs.length - offset,
    rest: (shown) => `Narrow the query, or call again with offset=${offset + shown}.`,
  };
}

const syncOf = (all: readonly Standing[]): Sync =>
  all.length === 1 && all[0] ? all[0].sync : combinedSync(all.map(({ name, sync }) => ({ name, ...sync })));

/** A finding that can never be made would seem to be absent. */
function withoutGpuUse(visit: Visit, search: Search, part: Part): Part {
  const code = findingsAskedBy(search).find((one) => FINDINGS[one as FindingCode].restsOn === 'gpuSamples');
  const hasGpuUse = visit.sources.some(({ place, choice }) => place.cluster === part.name && choice.prometheus);
  if (!code || hasGpuUse) return part;
  return { ...part, sync: { ...part.sync, notes: [...part.sync.notes, `Without --prometheus-url, ${code} is not known.`] } };
}

/** There is time for only some logs, so those of jobs that cannot match are not read. */
async function findLive(visit: Visit, all: readonly Listed[], search: Search, page: Page): Promise<Found> {
  const fixed = fixedPartOf(search);
  const unread = all.map(({ source, fleet }) =>
    fleet && fixed.terms.length > 0
      ? fleet.subjects().map((subject) => ({ subject, row: placed(source.place, summaryOf(fleet.judge(subject))) }))
      : undefined,
  );
  const looks = all.map((listed, index) =>
    visit.look(listed, { subjects: unread[index]?.filter(({ row }) => fixed.matches(row)).map(({ subject }) => subject) }),
  );
  const parts = (await Promise.all(looks)).map((part) => withoutGpuUse(visit, search, part));
  const nowIn = (cluster: string | undefined): number => (parts.find(({ name }) => name === cluster) ?? parts[0])?.now ?? 0;
  const searched = { sync: syncOf(parts), namespaces: visit.question.scope.namespaces };
  const candidates = jobsIn(parts);
  const { jobs, noMatch } = searchJobs(candidates, search, searched);
  const undecided = undecidedIn(candidates, search.terms);
  const counts = countJobs(jobs);
  const counted = COUNTS.filter((count) => counts[count] > 0).map((count) => `${COUNT_WORDS[count].label}: ${counts[count]}`);
  const typed = fixed.terms.map((term) => term.typed).join(' ');
  const rows = unread.flatMap((own = []) => own.map(({ row }) => row));
  const whyNone = typed && candidates.length === 0 ? searchJobs(rows, fixed, searched).noMatch : noMatch;
  const among = typed && candidates.length > 0 ? `Among the jobs that match ${typed}: ` : '';
  const summary = whyNone
    ? [among + noMatchText(whyNone)]
    : [headlineText(headlineOf(jobs, nowIn, searched.sync)), sentence([plural(jobs.length, 'job'), ...counted])];
  return {
    standings: parts,
    isEmpty: jobs.length === 0,
    sections: [
      { title: 'Summary', items: summary },
      pageOf('Jobs, the costliest first', jobs, page, (job) => liveItem(job, nowIn(job.cluster))),
    ],
    notes: undecided.length > 0 && !noMatch ? [undecidedNote(undecided)] : [],
  };
}

async function findDeleted(visit: Visit, all: readonly Listed[], search: Search, page: Page): Promise<Found> {
  const standings = all.map((listed) => visit.standingOf(listed));
  const { jobs: deleted, notes } = await deletedJobs(visit, all, { needsPodNames: search.terms.length > 0 });
  const searched = { sync: { ...syncOf(standings), notes }, namespaces: visit.question.scope.namespaces, noun: 'deleted job' };
  const rows = deleted.map(({ row }) => row);
  const { jobs, noMatch } = searchJobs(rows, search, searched);
  const summary = noMatch ? noMatchText(noMatch) : `Found in the records: ${plural(jobs.length, 'deleted job')}.`;
  return {
    standings,
    isEmpty: jobs.length === 0,
    sections: [
      { title: 'Summary of the records', items: [summary] },
      pageOf('Deleted jobs, the last first', jobs, page, deletedItem),
    ],
    notes,
  };
}

interface Found {
  standings: readonly Standing[];
  isEmpty: boolean;
  sections: Section[];
  notes: string[];
}

function replyOf({ standings, isEmpty, sections, notes }: Found): Reply {
  const reply = replyFrom(standings, sections, notes);
  return isEmpty && standings.every(({ sync }) => sync.problem) ? { ...reply, isError: true } : reply;
}

export const findJobs = tool({
  name: 'find_jobs',
  title: 'Find jobs',
  description:
    'Lists training jobs, those that cost most first: hung, failed, wasting GPUs, with a wrong status, or waiting. Each line starts with the id that the other tools take. If no job matches, it says which term found nothing, and searches the deleted jobs too.',
  input: {
    query: optionalText(
      `All terms must match: words, a pod's name, FIELD=VALUE, LABEL=VALUE, or -TERM to exclude. The fields are ${FIELD_NAMES.join(', ')}. Examples: "state=failed owner=alice", "state=hung", "node=gpu-57".`,
      LONGEST_SEARCH,
    ),
    deleted: z.boolean().default(false).describe('Search the records of deleted jobs instead.'),
    limit: z.int().min(1).max(JOBS.most).default(JOBS.usual).describe('How many jobs to show.'),
    offset: z.int().min(0).default(0).describe('How many to skip.'),
    ...WHERE,
  },
  async answer({ query, deleted, limit, offset }, visit) {
    const search = parseSearch(query);
    const page = { limit, offset };
    const all = await visit.list();
    if (deleted) return replyOf(await findDeleted(visit, all, search, page));
    const live = await findLive(visit, all, search, page);
    if (!live.isEmpty || search.terms.length === 0) return replyOf(live);
    const past = await findDeleted(visit, all, search, page);
    const sections = [...live.sections, ...(past.isEmpty ? [] : past.sections)];
    return replyOf({ ...live, isEmpty: past.isEmpty, sections, notes: [...live.notes, ...past.notes] });
  },
});
