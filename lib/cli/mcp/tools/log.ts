import * as z from 'zod';
import type { LogEvidence } from '@/lib/api/diagnosis';
import type { JobSummary, PodView } from '@/lib/api/jobs';
import type { SeenRecord } from '@/lib/history/open-record';
import { POD_LOGS } from '@/lib/judge/signals';
import { podViewsOf } from '@/lib/judge/views/pods';
import { SECOND } from '@/lib/model/time';
import type { LogSource } from '@/lib/sources/logs/log-source';
import { readPodLog, type PodMessage } from '@/lib/sources/logs/pod-log';
import { parseLogQuery } from '@/lib/sources/logs/query';
import { viewTargets } from '@/lib/sources/logs/view';
import { notFound, TrainwatchError } from '@/lib/util/errors';
import { plural } from '@/lib/util/format';
import { goneInWords, recordOf } from '../deleted';
import { sentence } from '../job-words';
import { locate, type Located } from '../locate';
import { clipped, type Section } from '../reply';
import { JOB, optionalText, tool } from '../tool';
import { replyFrom, type Visit } from '../visit';

const LINES = { usual: 100, most: 1000 };
const LINE_BYTES = 1400;
/** Assistants give up on a call after a minute. */
const READING_MS = 25 * SECOND;

interface Wanted {
  pod?: string;
  container?: string;
  previous?: boolean;
}

interface Logs {
  source: LogSource;
  pods: PodView[];
  /** Where to look if no pod is named. */
  job?: Pick<JobSummary, 'progress'> & { diagnosis?: { pod?: string; evidence: LogEvidence[] } };
  /** For logs that are not read from the cluster now. */
  origin?: string;
}

function savedLogs({ fleet, job }: SeenRecord, origin: string): Logs {
  if (job.hidden.includes(POD_LOGS))
    throw new TrainwatchError('forbidden', 'You lack the right to get pods/log in this namespace.');
  if (job.podsWithLogs.length === 0) throw notFound(`The pods of ${job.name} are gone, and its record has no log.`);
  return { source: fleet.logs, pods: job.podsWithLogs, job, origin };
}

async function logsOf(visit: Visit, found: Located, pod: string | undefined): Promise<Logs> {
  if (found.is === 'deleted')
    return savedLogs(found.record, `This job is ${goneInWords(found.row)}. These lines are from its record.`);
  const { source, fleet, subject, row } = found;
  const pods = podViewsOf(fleet.judge(subject));
  const job = pod === undefined ? (await visit.look(found, { subjects: [subject] })).jobs[0] : undefined;
  const blamed = pod ?? job?.diagnosis?.pod;
  const isGone = blamed === undefined ? pods.length === 0 : !pods.some(({ name }) => name === blamed);
  const unlisted = fleet.sync().problem ?? row.error;
  if (pods.length === 0 && unlisted) throw new TrainwatchError('no-answer', `The job's pods are not known. ${unlisted}`);
  const record = isGone ? await recordOf(visit, source, subject) : undefined;
  if (record?.job.podsWithLogs.some(({ name }) => name === (blamed ?? name)))
    return savedLogs(record, "The pod is gone. These lines are from the job's record.");
  if (fleet.logs.isEmpty) throw notFound('This snapshot has no logs.');
  return { source: fleet.logs, pods, job };
}

/** The log that shows the cause, or else the progress. Under a launcher that is not the log of the pod at fault. */
function mostTelling({ job, pods }: Logs): Wanted {
  const { diagnosis, progress } = job ?? {};
  const choices: Wanted[] = [...(diagnosis?.evidence ?? []), { pod: diagnosis?.pod }, { pod: progress?.pod }];
  return choices.find(({ pod }) => pods.some(({ name }) => name === pod)) ?? {};
}

async function endOfLog(logs: Logs, namespace: string, wanted: Wanted, tail: number, cancel: AbortSignal): Promise<Section[]> {
  const given = Object.entries(wanted).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const [target] = viewTargets(parseLogQuery(new URLSearchParams(given), logs.pods));
  const pod = logs.pods.find(({ name }) => name === target?.pod);
  if (!target || !pod) throw notFound('There is no such log.');
  const deadline = AbortSignal.timeout(READING_MS);
  const open = logs.source.opener(namespace, logs.pods, AbortSignal.any([cancel, deadline]));
  const body = await open(target, { tail, timestamps: true });
  let messages: PodMessage[] = [];
  for await (const batch of readPodLog({ target, pod, body: Promise.resolve(body) }, false))
    messages = messages.concat(batch).slice(-tail - 1);
  const lines = messages.filter((message) => message.kind === 'line').slice(-tail);
  const broken = messages.find((message) => message.kind === 'problem');
  const problem = broken && (deadline.aborted ? `It could not be read in ${READING_MS / SECOND} s.` : broken.message);
  if (problem && lines.length === 0) throw new TrainwatchError('no-log', problem);
  const container = pod.containers.find(({ name }) => name === target.container);
  const others = pod.containers.filter((other) => other !== container).map(({ name }) => name);
  const about = [
    sentence([
      `pod ${pod.name} (${pod.reason})`,
      `container ${target.container}`,
      target.previous && 'its run before the last restart',
    ]),
    logs.origin,
    problem ? `These are not its last lines. ${problem}` : lines.length === 0 ? 'The log is empty.' : undefined,
    lines.length >= tail && `Only the last ${plural(tail, 'line')} were read.`,
    !target.previous && Boolean(container?.restarts) && 'It has restarted: previous=true reads the run before.',
    others.length > 0 && `The pod's other containers: ${others.join(', ')}.`,
    logs.pods.length > 1 && `The job has ${plural(logs.pods.length - 1, 'other pod')} to read, with pod=NAME.`,
  ];
  return [
    { title: 'Log', items: about.filter((line) => typeof line === 'string') },
    {
      title: 'Lines',
      items: lines.map(({ at, text, cut }) => `${at && `${at.slice(0, 19)}Z `}| ${clipped(text, LINE_BYTES, cut)}`),
      keepsLast: true,
    },
  ];
}

export const readLog = tool({
  name: 'read_log',
  title: 'Read the end of a log',
  description:
    "Reads the last lines of one pod's log. Without a pod, it picks the one whose log shows the cause or the progress. For a pod that is gone, it reads the lines that the job's record has.",
  input: {
    ...JOB,
    pod: optionalText("One of the job's pods."),
    container: optionalText('Default: the training container.'),
    previous: z.boolean().optional().describe("The container's run before its last restart."),
    lines: z.int().min(1).max(LINES.most).default(LINES.usual).describe('How many lines from the end.'),
  },
  async answer({ job, pod: given, container, previous, lines }, visit) {
    const found = await locate(visit, job);
    const pod = given || found.pod;
    const logs = await logsOf(visit, found, pod);
    const usual = pod === undefined ? mostTelling(logs) : { pod };
    const wanted = {
      pod: usual.pod,
      container: container || usual.container,
      previous: previous ?? (!container && usual.previous),
    };
    return replyFrom(found.standings, await endOfLog(logs, found.row.namespace, wanted, lines, visit.signal));
  },
});
