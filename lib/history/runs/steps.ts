// Adds what a log shows of the training to the attempts.
import { ROUNDING_MS } from '@/lib/judge/diagnosis/log/losses';
import { isStepLowerBound, type Track } from '@/lib/judge/diagnosis/log/track';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import { dropOneMark, extendCourse, ORDINARY_GAP, positionOf, SMALL_GAP, type Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';
import { latest, MINUTE } from '@/lib/model/time';
import type { RecordedAttempt, Run } from '@/lib/sources/dumps/recorded-run';

const MAX_MARKS = 600;
const LEAST_MARKS = 4;
const FELT_WITHIN = MINUTE;
/** A bar with no loss may be loading weights or data. */
const BAR_IS_TRAINING_AFTER = 10 * MINUTE;

function showsTraining({ loss, bar, course }: Track): boolean {
  return loss !== undefined || !bar || (course.at(-1)?.at ?? 0) - (course[0]?.at ?? 0) >= BAR_IS_TRAINING_AFTER;
}

/** A container that outlives an attempt may print its last steps just after the next has begun. The step back shows whose they were. */
function giveBackLastSteps(before: RecordedAttempt | undefined, attempt: RecordedAttempt, mark: Mark): void {
  const last = attempt.marks.at(-1);
  const hasGoneBack = last && (positionOf(mark) ?? NaN) < (positionOf(last) ?? NaN) && mark.at - last.at > SMALL_GAP;
  if (!before || !hasGoneBack || last.at > attempt.startedAt + FELT_WITHIN) return;
  for (const old of attempt.marks.splice(0)) extendCourse(before.marks, old);
  attempt.startingUntil = mark.at;
}

export function addMark({ attempts }: Run, attempt: RecordedAttempt, mark: Mark): void {
  giveBackLastSteps(attempts[attempts.indexOf(attempt) - 1], attempt, mark);
  extendCourse(attempt.marks, mark);
  // A job that trains on has not needed the pod that it lost.
  if (attempt.endedAt === undefined && mark.at > (attempt.interruptedAt ?? Infinity) + MINUTE)
    attempt.interruptedAt = attempt.fault = attempt.isEndUnseen = undefined;
  if (attempts.reduce((sum, { marks }) => sum + marks.length, 0) <= MAX_MARKS) return;
  const { marks } = attempts.reduce((most, one) => (one.marks.length > most.marks.length ? one : most));
  if (marks.length > LEAST_MARKS) dropOneMark(marks);
}

/** When the log's run of its container began, and ended. */
function timesOf({ pod, container, previous }: PodLog): { began?: Ms; ended?: Ms } {
  const { startedAt, exit, previousExit, state } = pod.containers.find(({ name }) => name === container) ?? {};
  const end = previous || state === 'waiting' ? previousExit : exit;
  return { began: end ? end.startedAt : startedAt, ended: end?.at };
}

export function noteLog(run: Run, log: PodLog): void {
  const { track, readAt } = log;
  const { began = 0, ended } = timesOf(log);
  const own = run.attempts.filter(({ startedAt }, place) => place === 0 || startedAt < (ended ?? Infinity));
  const attemptAt = (at: Ms): RecordedAttempt | undefined => own.findLast(({ startedAt }) => startedAt <= Math.max(at, began));
  const present = attemptAt(readAt);
  if (!present || !showsTraining(track)) return;
  const isWhole = (track.readFrom ?? Infinity) <= began + ORDINARY_GAP;
  for (const [place, mark] of track.course.entries()) {
    const attempt = attemptAt(mark.at);
    const known = attempt?.marks.findLast(({ step }) => step !== undefined || mark.step === undefined);
    if (!attempt || mark.at < (known?.at ?? 0)) continue;
    // A container that outlives an attempt may print steps all the time.
    const isFirstInLog = place === 0 ? isWhole : mark.at - (mark.gap ?? 0) <= attempt.startedAt + ROUNDING_MS;
    const isFirstStep = isFirstInLog || (place === 0 && mark.at <= (attempt.startingUntil ?? 0) + ORDINARY_GAP);
    if (attempt.marks.length === 0 && isFirstStep) attempt.startingUntil = mark.at;
    const before = run.attempts[run.attempts.indexOf(attempt) - 1];
    const wentOn = attempt.marks.length === 0 && place > 0 && !isFirstInLog && (mark.gap ?? Infinity) <= SMALL_GAP;
    if (before && wentOn) addMark(run, before, { at: attempt.startedAt, gap: mark.gap });
    addMark(run, attempt, mark);
  }
  if (track.all.count === 0 && present.marks.length === 0 && (isWhole || track.readFrom === undefined))
    present.startingUntil = latest([present.startingUntil, readAt]);
  const isLastKnown = ended === undefined ? !isStepLowerBound(track) : !track.isStepOld;
  if (track.course.length > 0 && isLastKnown && !track.sideWork && track.all.at === track.course.at(-1)?.at)
    present.quietUntil = latest([present.quietUntil, readAt]);
}
