// The logs that tell of a job as it runs now.
import type { Ms, Pod } from '@/lib/model/objects/types';
import { isActive, isRunning, trainingContainer } from '@/lib/model/pods';
import { latest, MINUTE } from '@/lib/model/time';
import { byName } from '@/lib/util/words';
import type { SampledReading } from '../reading';
import { freshValue } from '../signals';
import { ROUNDING_MS } from './log/losses';
import type { JobLogs, PodLog } from './samples';

/** Logs whose last advances are this close report the same step. */
const SAME_TIME = 2 * MINUTE;

/** The job should be training now: it is live, and its pods have not decided its outcome. */
export function isTraining({ live, seesPods, model, subject }: SampledReading): boolean {
  return live && seesPods && !model.outcome && subject.pods.some((pod) => isRunning(pod) && isActive(pod));
}

/** The runs of these pods' containers, or of one of them. A restart ends a run. */
export function runsOf(pods: readonly Pod[], only?: string): string[] {
  return pods.filter(isActive).flatMap(({ uid, containers, containerNames }) =>
    containers.flatMap(({ name, state, restarts }) => {
      const isMeant = only === undefined ? containerNames.includes(name) : name === only;
      return isMeant && state === 'running' ? `${uid}/${name}/${restarts}` : [];
    }),
  );
}

export const currentLogs = ({ followed, tails }: JobLogs): PodLog[] =>
  [...followed, ...tails].filter(({ previous }) => !previous);

/** The log that says most about the training as it is now. */
export function leadingLog(logs: JobLogs): PodLog | undefined {
  const training = currentLogs(logs).filter(({ track }) => track.all.count > 0 || track.step !== undefined);
  const newest = latest(training.map(({ track }) => track.all.at)) ?? 0;
  const detail = ({ track }: PodLog): number => 2 * Number(track.loss !== undefined) + Number(track.step !== undefined);
  return training
    .filter(({ track }) => (track.all.at ?? newest) >= newest - SAME_TIME)
    .sort(
      (a, b) => detail(b) - detail(a) || b.readAt - a.readAt || (b.track.step ?? 0) - (a.track.step ?? 0) || byName(a.pod, b.pod),
    )[0];
}

/** When the training last showed a step, in any of these logs. */
export const steppedAtIn = (logs: readonly PodLog[]): Ms =>
  latest(logs.flatMap(({ track }) => [track.stepAt, track.lines.at])) ?? 0;

/** A log has said so, and no log has a later step. */
export const saysDone = (logs: readonly PodLog[]): boolean =>
  (latest(logs.map(({ track }) => track.doneAt)) ?? -Infinity) >= steppedAtIn(logs) - ROUNDING_MS;

/** When the log's container started, if it still runs and the log is of this run. */
export function runningSince({ subject }: SampledReading, log: PodLog): Ms | undefined {
  const pod = subject.pods.find(({ uid }) => uid === log.pod.uid);
  const container = pod && isActive(pod) ? trainingContainer(pod, log.container) : undefined;
  const startedAt = container?.state === 'running' ? (container.startedAt ?? 0) : undefined;
  // A dump's log can be older than the container's last restart.
  return (log.track.all.at ?? Infinity) >= (startedAt ?? 0) ? startedAt : undefined;
}

const newsOf = ({ track }: PodLog): Ms => latest([track.all.at, track.waits?.newsAt]) ?? 0;
const newestFirst = (a: PodLog, b: PodLog): number => newsOf(b) - newsOf(a) || byName(a.pod, b.pod) || b.readAt - a.readAt;

export interface LiveLog {
  logs: JobLogs;
  /** The leading log, or with no progress in any, the one that said something new last. */
  log: PodLog;
  startedAt: Ms;
}

/** Undefined unless the logs are fresh, and that log's container still runs. */
export function liveLog(reading: SampledReading): LiveLog | undefined {
  const { signals, clock } = reading.context;
  const logs = signals?.logs && isTraining(reading) ? freshValue(signals.logs, clock) : undefined;
  if (!logs) return undefined;
  const leading = leadingLog(logs);
  for (const log of leading ? [leading] : currentLogs(logs).sort(newestFirst)) {
    const startedAt = runningSince(reading, log);
    if (startedAt !== undefined) return { logs, log, startedAt };
  }
  return undefined;
}
