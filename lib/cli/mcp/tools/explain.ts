import { placed } from '@/lib/api/clusters';
import type { PastJob } from '@/lib/api/history';
import type { EventView, Finding, JobCondition, JobDetail, PodView } from '@/lib/api/jobs';
import { oddOnesFirst } from '@/lib/api/log-choice';
import type { Attempt, RunView } from '@/lib/api/runs';
import { costInWords } from '@/lib/judge/triage/report-words';
import { detailOf } from '@/lib/judge/views/detail';
import { groupBy } from '@/lib/util/collections';
import { plural } from '@/lib/util/format';
import { shellWord } from '@/lib/util/words';
import { sampledLines } from '../../explain-samples';
import type { Source } from '../../sources';
import { queueLines } from '../../table';
import { goneInWords, recordOf } from '../deleted';
import { actionsInWords, jobInWords, sentence } from '../job-words';
import { locate, type Located } from '../locate';
import type { Reply, Section } from '../reply';
import { JOB, tool } from '../tool';
import { replyFrom, variablesLeadingTo, type Visit } from '../visit';

/** More would only repeat them. */
const MOST_PODS = 24;
const MOST_EVENTS = 20;
const MOST_ATTEMPTS = 10;
const MOST_NAMESAKES = 5;

const findingLines = ({ code, since, message, unconfirmed, evidence, rule, nextStep, command }: Finding): string[] => [
  `${code} since ${since}${unconfirmed ? ' (unconfirmed: not yet true at the newest time in the dump)' : ''}: ${message}`,
  ...evidence.map((line) => `  evidence: ${line}`),
  `  rule: ${rule}`,
  `  next: ${nextStep}`,
  ...(command ? [`  run: ${command}`] : []),
];

const conditionLine = ({ type, status, reason, since, message, isEarlierPhase }: JobCondition): string =>
  sentence([isEarlierPhase ? `${type} (earlier)` : `${type}=${status}`, reason, since && `since ${since}`], message);

const podLine = (pod: PodView): string =>
  sentence(
    [
      `${pod.name} (${pod.type}) ${pod.reason}`,
      pod.exitCode !== undefined && `exit code ${pod.exitCode}${pod.exitMeaning ? ` (${pod.exitMeaning})` : ''}`,
      pod.endedAt && `ended at ${pod.endedAt}`,
      pod.restarts > 0 && plural(pod.restarts, 'restart'),
      pod.node && `on ${pod.node}`,
      pod.superseded && 'of an earlier attempt',
    ],
    pod.message,
  );

/** Warnings first. Those that differ only in their pod are one line. */
function eventLines(events: readonly EventView[]): string[] {
  const warningsFirst = events.toSorted((a, b) => Number(b.type === 'Warning') - Number(a.type === 'Warning'));
  const alike = groupBy(warningsFirst, ({ type, reason, message, object }) =>
    type === 'Warning' ? `${reason} ${message.replaceAll(object.name, '')}` : reason,
  );
  return [...alike.values()].flatMap(([event, ...others]) => {
    if (!event) return [];
    const { lastAt, type, reason, object, count, message } = event;
    const times = [count > 1 && `${count} times`, others.length > 0 && `and ${others.length} like it`];
    return sentence([lastAt, `${type} ${reason}`, `${object.kind} ${object.name}`, ...times], message);
  });
}

const attemptLine = ({ startedAt, endedAt, startedBy, lastStep, cause, finding, node, message, count }: Attempt): string =>
  sentence(
    [
      `${startedAt}${endedAt ? ` to ${endedAt}` : ''}`,
      count !== undefined && plural(count, 'attempt'),
      startedBy && `started by: ${startedBy}`,
      lastStep !== undefined && `last step ${lastStep}`,
      cause ?? finding,
      node && `on ${node}`,
    ],
    message,
  );

function causeLines(job: JobDetail, now: number): string[] {
  const { firstFailure: first, lastLogLine: last, logsUnread } = job;
  const exit = first?.exitCode === undefined ? '' : `exit code ${first.exitCode}, `;
  return [
    ...sampledLines(job, now),
    ...(first ? [sentence([`first to fail: ${first.pod}`, first.at, `${exit}${first.meaning}`], first.terminationMessage)] : []),
    ...(last ? [`last log line of ${last.pod}${last.at ? ` at ${last.at}` : ''}: ${last.line}`] : []),
    ...(logsUnread ? [`logs not read: ${logsUnread}`] : []),
  ];
}

function sectionsOf(job: JobDetail, now: number): Section[] {
  const events = eventLines(job.events);
  const pods = oddOnesFirst(job.pods);
  return [
    { title: 'Cause and progress', items: causeLines(job, now) },
    { title: 'Findings', items: job.findings.flatMap(findingLines) },
    { title: 'Queue', items: queueLines(job) },
    { title: 'Conditions', items: job.conditions.map(conditionLine), keepsLast: true },
    { title: 'Policy', items: job.policy.map(({ topic, text }) => `${topic}: ${text}`) },
    { title: 'Pods, those that differ first', items: pods.slice(0, MOST_PODS).map(podLine), total: pods.length },
    { title: 'Events', items: events.slice(0, MOST_EVENTS), total: events.length + job.eventsLeftOut },
  ];
}

function attemptsOf(run: RunView): Section {
  const { attempts = [] } = run;
  const lines = attempts.length > 1 ? attempts.map(attemptLine) : [];
  return { title: 'Attempts', items: lines.slice(-MOST_ATTEMPTS), total: lines.length, keepsLast: true };
}

const pastLines = (past: PastJob): string[] => [
  ...[costInWords(past) ?? []].flat(),
  ...past.findingHistory.flatMap(({ code, since, endedAt, message }) =>
    endedAt ? `${code} from ${since} to ${endedAt}: ${message}` : [],
  ),
  ...past.actionHistory.map(({ at, user, action, outcome, message }) =>
    sentence([at, `${user} ran ${action}`, outcome], message),
  ),
  ...(past.podsWithLogs.length > 0 ? [`It has the last log lines of ${plural(past.podsWithLogs.length, 'pod')}.`] : []),
];

function namesakesOf({ namesakes }: Located): Section {
  const items = namesakes.slice(0, MOST_NAMESAKES).map(({ row }) => `uid ${row.uid}: ${row.state}, ${goneInWords(row)}`);
  return { title: 'Deleted jobs of this name', items, total: namesakes.length };
}

function explainDeleted(found: Located & { is: 'deleted' }): Reply {
  const { now = Date.now() } = found.standings.find(({ name }) => name === found.source.place.cluster) ?? {};
  const job = placed(found.source.place, found.record.job);
  const hidden = job.hidden.length > 0 ? [`You may not read ${job.hidden.join(', ')}, so what they show is left out.`] : [];
  const sections = [
    { title: 'Job', items: [`This job is ${goneInWords(job)}. This is its record, uid ${job.uid}.`, ...jobInWords(job)] },
    ...sectionsOf(job, now),
    attemptsOf(job),
    { title: 'From its record', items: pastLines(job) },
    namesakesOf(found),
  ];
  return replyFrom(found.standings, sections, hidden);
}

function noteOnCommands(visit: Visit, source: Source, { findings, diagnosis }: JobDetail): string[] {
  const flags = visit.flagsLeadingTo(source).filter((flag) => /^--(kubeconfig|context)=/.test(flag));
  const hasCommand = [...findings, diagnosis].some((advice) => advice?.command);
  const words = [...variablesLeadingTo(source), ...flags.map(shellWord)];
  return hasCommand && words.length > 0 ? [`kubectl reaches this cluster with ${words.join(' ')}`] : [];
}

async function explainLive(visit: Visit, found: Located & { is: 'live' }): Promise<Reply> {
  const { source, fleet, subject } = found;
  const [part, record] = await Promise.all([visit.look(found, { subjects: [subject] }), recordOf(visit, source, subject)]);
  const [report] = part.jobs;
  const detail = detailOf(fleet.judge(subject), []);
  const logsUnread = report?.logsUnread ?? (source.connection && detail.logsUnread);
  const job = placed(source.place, { ...detail, ...report, logsUnread });
  const past = record?.job;
  // The operator may have deleted the pods, and their logs with them.
  const recorded =
    past?.diagnosis && !job.diagnosis?.fromLogs
      ? sampledLines({ ...past, progress: undefined, gpuUse: undefined }, part.now)
      : [];
  return replyFrom(
    found.standings.map((standing) => (standing.name === part.name ? part : standing)),
    [
      { title: 'Job', items: jobInWords(job) },
      ...sectionsOf(job, part.now),
      attemptsOf(past ?? {}),
      { title: 'From its record', items: past ? [`It was written at ${past.asOf}.`, ...recorded, ...pastLines(past)] : [] },
      { title: 'Actions, for plan_action', items: actionsInWords(job) },
      namesakesOf(found),
    ],
    noteOnCommands(visit, source, job),
  );
}

export const explainJob = tool({
  name: 'explain_job',
  title: 'Explain a job',
  description:
    'Says why one training job failed, hangs, waits or wastes GPUs: the cause with the log lines that show it, the pod and node at fault, the next step, and its conditions, pods and Events. It also explains a deleted job that has a record.',
  input: JOB,
  async answer({ job }, visit) {
    const found = await locate(visit, job);
    return found.is === 'live' ? explainLive(visit, found) : explainDeleted(found);
  },
});
