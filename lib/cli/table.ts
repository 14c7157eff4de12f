// The verdict as text to paste into an incident channel: no line depends on colour or on the width of a terminal.
import { ACTION_NAMES, isSuggested } from '@/lib/api/actions';
import { combinedSync } from '@/lib/api/clusters';
import type { JobSummary, ReplicaSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import { shortNamesOf } from '@/lib/api/short-names';
import type { Sync } from '@/lib/api/stream';
import { formatDuration, whoseJob } from '@/lib/util/format';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { JobReport } from '@/lib/judge/views/detail';
import { counted, joined } from '@/lib/util/words';
import { columns, paint, plain } from '@/lib/util/terminal';
import { clusterOf, type Now, onCluster } from '@/lib/judge/triage/clusters';
import { type Count, COUNT_WORDS, countJobs, COUNTS } from '@/lib/judge/triage/counts';
import { groupOf, isFault, needsAttention } from '@/lib/judge/triage/groups';
import { headlineOf, headlineText } from '@/lib/judge/triage/headline';
import { blockInWords, placeInWords } from '@/lib/judge/triage/line';
import { costOf, urgencyOf } from '@/lib/judge/triage/rank';
import { describeFreeing } from '@/lib/judge/triage/trouble';
import { sampledLines } from './explain-samples';
import { commandFor } from './plan-text';

const COUNT_MARKS: Partial<Record<Count, string>> = { disagree: '!!', unjudged: '??' };

const COLOURS = { high: 'red', low: 'yellow' } as const;

const mark = (job: JobReport): string =>
  COUNT_MARKS[groupOf(job) as Count] ?? (needsAttention(job) ? '!' : job.logsUnread ? '?' : '');

export function podsOf({ type, wanted, phases }: ReplicaSummary): string {
  const present = Object.values(phases).reduce((sum, count) => sum + count, 0);
  const counts = Object.entries(phases).map(([phase, count]) => `${count} ${phase}`);
  return `${type} ${present === 0 ? 'none' : counts.join(' + ')}${present > 0 && present < wanted ? ` of ${wanted}` : ''}`;
}

/** The shortest name that the command line takes for this kind. */
export function handle({ resource, kind, name }: JobSummary): string {
  const short = [kind.toLowerCase(), ...shortNamesOf(resource)].find((one) => CATALOG.kindByAnyName(one)?.resource === resource);
  return `${short ?? resource}/${name}`;
}

export function queueLines({ line, blockedByWaste: block }: JobReport): string[] {
  const wasters = (block?.jobs ?? []).flatMap((id) => parseJobId(id) ?? []).map(({ namespace, name }) => `${namespace}/${name}`);
  return [
    ...(line ? [`queue: ${placeInWords(line)}${line.mayBePassed ? '. A later job that fits may start first.' : ''}`] : []),
    ...(block
      ? [`waste: ${blockInWords(block)}: ${joined([...wasters, ...(block.otherJobs ? [`${block.otherJobs} more`] : [])])}`]
      : []),
  ];
}

export function explain(job: JobReport, now: number, clusterFlags: string[]): string[] {
  const age = (since: string): string => formatDuration(now - Date.parse(since));
  const flags = job.state === 'Deleted' ? [...clusterFlags, '--orphans'] : clusterFlags;
  const offered = ACTION_NAMES.filter((action) => isSuggested(action, job.actions[action]));
  const lines = [
    ...(job.error ? [`could not be judged: ${job.error}`] : []),
    ...job.findings.map(
      ({ code, since, message, unconfirmed }) => `${code} (${age(since)}${unconfirmed ? ', unconfirmed' : ''}): ${message}`,
    ),
    ...(job.findings[0] && isFault(groupOf(job)) ? [`next: ${job.findings[0].nextStep}`] : []),
    ...queueLines(job),
    ...[describeFreeing(job)].filter((line) => line !== undefined),
    ...sampledLines(job, now),
    ...offered.map((action) => `run: ${commandFor(action, handle(job), job.namespace, flags)}`),
  ];
  if (lines.length === 0) return [];
  return [
    '',
    paint('bold', plain(onCluster(`${job.namespace}/${job.name} (${job.kindLabel})`, clusterOf(job)))),
    ...lines.map((line) => `  ${plain(line)}`),
  ];
}

/** A cluster or a dump that the jobs are from. */
export interface TablePart {
  name: string;
  now: number;
  sync: Sync;
  /** They take a printed command there. */
  clusterFlags: string[];
}

/** The page's counts, in its order. */
function summaryOf(jobs: JobReport[]): string {
  const counts = countJobs(jobs);
  const unread = jobs.filter((job) => job.logsUnread && !needsAttention(job)).length;
  const wasted = jobs.reduce((sum, { gpusWasted }) => sum + gpusWasted, 0);
  const said = [
    ...COUNTS.filter((name) => counts[name] > 0 || !COUNT_WORDS[name].onlyIfAny).map(
      (name) => `${counts[name]} ${COUNT_WORDS[name].label}${COUNT_MARKS[name] ? ` (${COUNT_MARKS[name]})` : ''}`,
    ),
    ...(unread > 0 ? [`${unread} with logs not read (?)`] : []),
  ];
  return `${counted(jobs.length, 'job')}: ${said.join(', ')}. ${counted(wasted, 'GPU')} wasted.`;
}

/** `jobs` are ranked. */
export function tableOf(jobs: JobReport[], parts: readonly TablePart[]): string[] {
  if (jobs.length === 0) return ['No training jobs were found.'];
  const areSeveral = parts.length > 1;
  const lacking = parts.flatMap(({ name, sync }) => (areSeveral && sync.problem ? name : []));
  const now: Now = (cluster) => (parts.find(({ name }) => name === cluster) ?? parts[0])?.now ?? 0;
  const sync = areSeveral ? combinedSync(parts.map(({ name, sync }) => ({ name, ...sync }))) : parts[0]?.sync;
  const hasOwners = jobs.some(whoseJob);
  const [header = '', ...rows] = columns([
    [
      '',
      ...(areSeveral ? ['CLUSTER'] : []),
      'NAMESPACE',
      'NAME',
      ...(hasOwners ? ['OWNER'] : []),
      'KIND',
      'JOB SAYS',
      'GPUS',
      'WASTED',
      'PODS SHOW',
    ],
    ...jobs.map((job) => [
      mark(job),
      ...(areSeveral ? [job.cluster ?? ''] : []),
      job.namespace,
      job.name,
      ...(hasOwners ? [whoseJob(job) ?? ''] : []),
      job.kindLabel,
      job.phase ?? job.state,
      String(job.gpusHeld),
      job.gpusWasted > 0 ? counted(job.gpusWasted, 'GPU') : '',
      job.replicas.map(podsOf).join(', '),
    ]),
  ]);
  const urgencies = jobs.map((job) => urgencyOf(costOf(job, now)) ?? (mark(job) === '?' ? 'low' : undefined));
  const painted = rows.map((row, index) => (urgencies[index] ? paint(COLOURS[urgencies[index]], row) : row));
  const explained = jobs
    .filter(
      (job) =>
        job.error ??
        job.line ??
        job.blockedByWaste ??
        job.beingFreed ??
        job.diagnosis ??
        job.progress ??
        job.gpuUse ??
        job.findings.length > 0,
    )
    .flatMap((job) =>
      parts.flatMap(({ name, now, clusterFlags }) => (name === job.cluster ? explain(job, now, clusterFlags) : [])),
    );
  const doubt =
    'Unconfirmed: it is not yet true at the newest time in the dump. If you know when the dump was taken, pass --now.';
  const hasDoubt = jobs.some(({ findings }) => findings.some(({ unconfirmed }) => unconfirmed));
  const gap = lacking.length > 0 ? plain(` Jobs may be missing from ${joined(lacking)}.`) : '';
  const headline = plain(headlineText(headlineOf(jobs, now, sync)));
  return [
    headline,
    `${summaryOf(jobs)}${gap}`,
    '',
    paint('dim', header),
    ...painted,
    ...explained,
    ...(hasDoubt ? ['', doubt] : []),
  ];
}
