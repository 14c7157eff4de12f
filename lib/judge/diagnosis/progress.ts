// How far a job has come, and what its log cannot show of that.
import type { Diagnosis, Progress } from '@/lib/api/diagnosis';
import { FINDINGS } from '@/lib/api/findings';
import type { Ms } from '@/lib/model/objects/types';
import { iso, SECOND } from '@/lib/model/time';
import type { DatedFinding } from '../findings/candidate';
import type { SampledReading } from '../reading';
import { cannotTellOf } from './cannot-tell';
import { currentLogs, leadingLog, liveLog, runningSince, type LiveLog } from './live-logs';
import { ROUNDING_MS } from './log/losses';
import { isStepLowerBound, type Track } from './log/track';
import { pauseOf } from './pause';
import { lossFields, reportedProgress } from './reported-progress';
import type { PodLog } from './samples';

/** When its collective is aborted, a rank can print one more step, which never completed. A held bar is dated by its release. */
function upTo(track: Track, failedAt: Ms): Track {
  const { stepAt = 0, earlier, all } = track;
  const isFalse = stepAt > failedAt + ROUNDING_MS && (earlier?.stepAt ?? Infinity) <= failedAt + ROUNDING_MS;
  if (isFalse) return { ...track, ...earlier, all: { ...all, at: earlier?.stepAt } };
  return track.bar && (all.at ?? 0) > failedAt + ROUNDING_MS ? { ...track, all: { ...all, at: undefined } } : track;
}

/** One rank may announce it, and another print the steps. */
function lastSaveIn({ context }: SampledReading, log: PodLog): Progress['lastSave'] {
  const logs = context.signals?.logs ? currentLogs(context.signals.logs.value) : [];
  const [save] = [log, ...logs].flatMap(({ track }) => track.lastSave ?? []).sort((a, b) => b.at - a.at);
  return save && { step: save.step, at: iso(save.at || undefined) };
}

function progressIn(reading: SampledReading, log: PodLog, diagnosis: Diagnosis | undefined): Progress {
  const track = diagnosis?.at && !reading.live ? upTo(log.track, Date.parse(diagnosis.at)) : log.track;
  const { step, total, epoch, loss, secondsLeft, all, bar } = track;
  const runs = runningSince(reading, log) !== undefined;
  // When a container ends, the runtime writes all that it held.
  const isLowerBound = step !== undefined && (runs ? isStepLowerBound(track) : track.isStepOld);
  // A count that starts again each epoch says nothing about the end of the training.
  const left = runs && epoch === undefined && secondsLeft !== undefined && !isLowerBound ? Math.round(secondsLeft) : undefined;
  const mayBeEvaluation = bar?.place === 'nestedHalfWay' && loss === undefined;
  return {
    ...(!mayBeEvaluation && { step, total, isLowerBound: isLowerBound || undefined, secondsLeft: left }),
    epoch,
    ...lossFields(loss),
    at: iso(all.at),
    lastSave: lastSaveIn(reading, log),
    checkedAt: iso(log.readAt),
    pod: log.pod.name,
  };
}

/** For a job that runs, and in whose log no fault has been found. */
function doubtsIn(reading: SampledReading, live: LiveLog): Pick<Progress, 'pause' | 'cannotTell'> {
  const pause = pauseOf(live.logs, reading);
  const cannotTell = cannotTellOf(reading, live, pause);
  if (pause?.usualMs === undefined || live.log.readAt < pause.shownAt) return { cannotTell };
  const seconds = Math.round((live.log.readAt - pause.since) / SECOND);
  return { cannotTell, pause: { seconds, usualSeconds: Math.round(pause.usualMs / 100) / 10, for: pause.sideWork?.what } };
}

export function progressOf(
  reading: SampledReading,
  findings: readonly DatedFinding[],
  diagnosis?: Diagnosis,
): Progress | undefined {
  const reported = reportedProgress(reading.subject.job);
  const logs = reading.context.signals?.logs?.value;
  if (reported || !logs) return reported;
  const log = leadingLog(logs);
  const progress = log && progressIn(reading, log, diagnosis);
  if (findings.some(({ code }) => FINDINGS[code].restsOn === 'logs')) return progress && { ...progress, secondsLeft: undefined };
  const live = liveLog(reading);
  const doubts = live && doubtsIn(reading, live);
  if (progress) return { ...progress, ...doubts };
  return live && doubts?.cannotTell ? { ...doubts, checkedAt: iso(live.log.readAt), pod: live.log.pod.name } : undefined;
}
