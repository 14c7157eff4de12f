import type { Ms } from '@/lib/model/objects/types';
import { latest, MINUTE } from '@/lib/model/time';
import { formatDuration } from '@/lib/util/format';
import type { SampledReading } from '../../reading';
import { gpuWorkOf } from '../gpu-use';
import { currentLogs, liveLog, runningSince, runsOf } from '../live-logs';
import { withoutPrefixes } from '../log/match';
import { LEAST_ADVANCES } from '../log/track';
import type { Waits } from '../log/waits';
import { LEAST_PAUSE, mayBeServer, PAUSE_FACTOR } from '../pause';
import { reportedProgress } from '../reported-progress';
import type { JobLogs, PodLog } from '../samples';
import { hasAdvanced, logsReadSince, shownBy, type SampledRule } from './rule';

/** For so long, no log has said anything new. */
export const LEAST_WAIT = 5 * MINUTE;
/** A wait has not stopped until it has been missing for this long. */
const LEAST_GAP = 2 * MINUTE;
/** The date, level and source file that loggers put before a message. */
const LOGGER_PREFIX = /^.{0,160}(?:\d\]|\b(?:INFO|WARN|WARNING|ERROR)\b[\]:]?(?: -)?) /;
const ROW_LENGTH = 160;

type Repeated = NonNullable<Waits['repeated']>;

interface Wait extends Repeated {
  log: PodLog;
  startedAt: Ms;
  /** When the job will have run for ten minutes. */
  dueAt: Ms;
}

const goesOn = ({ since, at, count }: Repeated, readAt: Ms): boolean =>
  readAt - at <= Math.max(LEAST_GAP, (PAUSE_FACTOR * (at - since)) / Math.max(1, count - 1));

function waitIn(log: PodLog, reading: SampledReading): Wait | undefined {
  const { repeated } = log.track.waits ?? {};
  if (!repeated || repeated.count < LEAST_ADVANCES || !goesOn(repeated, log.readAt)) return undefined;
  const { since, at } = repeated;
  const startedAt = at - since >= MINUTE ? runningSince(reading, log) : undefined;
  return startedAt === undefined
    ? undefined
    : { ...repeated, log, startedAt, dueAt: Math.max(startedAt + LEAST_PAUSE, since + LEAST_WAIT) };
}

/** The oldest wait that a log keeps repeating, if no log shows progress or anything new. */
export function repeatedWaitIn(logs: JobLogs, reading: SampledReading): Wait | undefined {
  const all = currentLogs(logs).sort((a, b) => a.readAt - b.readAt);
  if (mayBeServer(reading, logs)) return undefined;
  // Lightning may train without a word.
  if (all.some(({ track }) => track.all.count > 0 || track.drawnBy) || reportedProgress(reading.subject.job)) return undefined;
  const newest = [...new Map(all.map((log) => [log.pod.uid, log])).values()];
  // Steps may have been among the lines that were missed.
  const newsAt = latest(newest.flatMap(({ track, wholeSince }) => [track.waits?.newsAt, track.all.at, wholeSince])) ?? 0;
  const recent = newest.filter(({ readAt }) => readAt > (all.at(-1)?.readAt ?? 0) - LEAST_WAIT);
  const [wait] = recent.flatMap((log) => waitIn(log, reading) ?? []).sort((a, b) => a.since - b.since);
  // The bar of a rank that prepares the data comes in pieces.
  const quietMs = Math.max(LEAST_WAIT, ...newest.map(({ track }) => PAUSE_FACTOR * (track.otherHeldBackMs ?? 0)));
  return wait && { ...wait, dueAt: Math.max(wait.dueAt, newsAt + quietMs) };
}

export const trainingNotStarted: SampledRule = {
  code: 'training-not-started',
  find(reading) {
    const logs = liveLog(reading)?.logs;
    const wait = logs && repeatedWaitIn(logs, reading);
    // Another pod's log may show progress, so only a reading of them all can show that there is none.
    if (!logs || !wait || (logs.tailsAt ?? 0) < wait.dueAt || gpuWorkOf(reading)?.state === 'working') return undefined;
    const { log, startedAt, quote, since, at, count } = wait;
    const said = withoutPrefixes(quote.text).text.replace(LOGGER_PREFIX, '');
    const isReadFromStart = (log.track.waits?.firstAt ?? Infinity) <= startedAt + LEAST_WAIT;
    const claim = isReadFromStart ? 'The training has not started, and its log' : 'The end of its log has no step, and';
    return {
      message: `${claim} repeats: ${said.length > ROW_LENGTH ? `${said.slice(0, ROW_LENGTH)}…` : said}`,
      since,
      evidence: [
        `In ${log.pod.name}: ${quote.text}`,
        `It logged ${count} such lines in ${formatDuration(at - since)}, and nothing new.`,
      ],
      rule: 'The job has run for ten minutes with no progress, and its log keeps repeating one error or wait.',
      nextStep: 'Find out why it does not get what it waits for, or stop the job to free its GPUs.',
      ...shownBy(log),
      idle: reading.subject.pods,
    };
  },
  hasEnded(reading, shown) {
    const { at, runs } = shown.sample;
    const logs = logsReadSince(reading, shown);
    const hasStopped = (log: PodLog): boolean => {
      const { repeated, newsAt = 0 } = log.track.waits ?? {};
      return repeated ? !goesOn(repeated, log.readAt) : log.readAt > newsAt + LEAST_GAP;
    };
    // One new line is no end: the wait may go on after it.
    return (
      hasAdvanced(reading, shown) ||
      gpuWorkOf(reading)?.state === 'working' ||
      logs.some(({ track }) => (track.waits?.newsAt ?? 0) > at + LEAST_WAIT + LEAST_GAP) ||
      logs.some((log) => runsOf([log.pod], log.container)[0] === runs[0] && hasStopped(log))
    );
  },
};
