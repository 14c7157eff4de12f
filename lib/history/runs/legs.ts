// What the time between an attempt's steps was: training, steps that were done before, or a pause that the log does not explain.
import type { Use } from '@/lib/api/runs';
import { isSameCount, ORDINARY_GAP, positionOf, SMALL_GAP, type Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { RecordedAttempt } from '@/lib/sources/dumps/recorded-run';

interface Legs {
  legs: { from: Ms; to: Ms; use: Use }[];
  stepsRedone: number;
  /** The furthest step, of this attempt or an earlier one. */
  reached?: Mark;
}

/** A long leg is training if its steps came at about the pace of those beside it. */
const PACE_FACTOR = 1.5;
const NEW_COUNT = 0.1;
/** In lines of the log. */
const LAGS_BY = 3;

const hasPosition = (mark: Mark | undefined): mark is Mark => mark !== undefined && positionOf(mark) !== undefined;

const placeOf = (mark: Mark): number => positionOf(mark) ?? 0;

export function furthestIn(marks: readonly (Mark | undefined)[]): Mark | undefined {
  return marks.filter(hasPosition).sort((a, b) => placeOf(b) - placeOf(a))[0];
}

/** The step that the training had reached at that time. */
export function markAt(marks: readonly Mark[], at: Ms): Mark | undefined {
  const before = marks.findLast((mark) => hasPosition(mark) && mark.at <= at);
  const after = marks.find((mark) => hasPosition(mark) && mark.at > at);
  if (before?.step === undefined || after?.step === undefined || before.epoch !== after.epoch) return before;
  return {
    ...before,
    at,
    step: Math.floor(before.step + ((after.step - before.step) * (at - before.at)) / (after.at - before.at)),
  };
}

function isWork(marks: readonly Mark[], place: number): boolean {
  const gapOf = (at: number): number | undefined => (at > 0 ? marks[at]?.gap : undefined);
  const paceOf = (at: number): number | undefined => {
    const [from, to] = [marks[at - 1], marks[at]];
    return hasPosition(from) && hasPosition(to) && placeOf(to) > placeOf(from)
      ? (to.at - from.at) / (placeOf(to) - placeOf(from))
      : undefined;
  };
  if ((gapOf(place) ?? Infinity) <= ORDINARY_GAP) return true;
  const costOf = paceOf(place) === undefined && !(hasPosition(marks[place - 1]) && hasPosition(marks[place])) ? gapOf : paceOf;
  return [place - 1, place + 1].some((beside) => (costOf(place) ?? Infinity) <= PACE_FACTOR * (costOf(beside) ?? 0));
}

/** The time between the first two advances that did not reach the log together. */
export function intervalOf(marks: readonly Mark[]): number | undefined {
  return marks.find(({ at }) => at > (marks[0]?.at ?? 0) + SECOND)?.gap;
}

/** The time before the first step in the log holds one interval of training, which only the next steps show the length of. */
export function startEndsAt(
  { runningAt = Infinity, startingUntil = 0, marks: [first] }: RecordedAttempt,
  interval: number | undefined,
): Ms {
  const quietUntil = Math.min(startingUntil, first?.at ?? Infinity);
  const isPrompt =
    first !== undefined && (first.at - runningAt <= ORDINARY_GAP || (first.epoch === undefined && first.step === 1));
  const training = interval === undefined ? (isPrompt ? 0 : Infinity) : interval > SMALL_GAP ? interval : 0;
  return Math.min(first?.at ?? Infinity, Math.max(runningAt, quietUntil - training));
}

/**
 * Why a step is below the one before. `lag`: several ranks print their steps. `newCount`: it has fallen to its first line, or to a
 * small part of where it was, as in an epoch that the log does not number. `checkpoint`: after a pause, the program went back.
 */
function fallOf(mark: Mark, from: Mark | undefined, before: Mark | undefined): 'lag' | 'newCount' | 'checkpoint' | undefined {
  if (!from || !hasPosition(mark) || !isSameCount(from, mark) || placeOf(mark) >= placeOf(from)) return undefined;
  const { gap = 0, at, step, total } = from;
  const stride = hasPosition(before) && at > before.at ? ((placeOf(from) - placeOf(before)) * gap) / (at - before.at) : 0;
  const isAtStart = placeOf(mark) <= Math.max(NEW_COUNT * placeOf(from), PACE_FACTOR * stride);
  if ((step !== undefined && step === total) || (isAtStart && placeOf(from) - placeOf(mark) > LAGS_BY * stride))
    return 'newCount';
  return (mark.gap ?? 0) > Math.max(SMALL_GAP, PACE_FACTOR * gap) ? 'checkpoint' : 'lag';
}

/** When, between two steps, the training passed the furthest one before. NaN if the log does not show that yet. */
function passedAt(reached: Mark | undefined, from: Mark | undefined, to: Mark | undefined): Ms {
  if (!reached || (from && placeOf(from) >= placeOf(reached))) return -Infinity;
  if (to && placeOf(to) <= placeOf(reached)) return Infinity;
  if (!from || !to) return NaN;
  return Math.round(from.at + ((to.at - from.at) * (placeOf(reached) - placeOf(from))) / (placeOf(to) - placeOf(from)));
}

/** `earlier` is the furthest step of the attempts before. The leg in which the steps go back to a checkpoint is `stalled`. */
export function legsOf(marks: readonly Mark[], earlier: Mark | undefined): Legs {
  const result: Legs = { legs: [], stepsRedone: 0, reached: earlier };
  let from: Mark | undefined;
  /** A count that keeps beginning again cannot show what was done before. */
  let isCyclic = false;
  for (const [place, mark] of marks.entries()) {
    const start = marks[place - 1]?.at ?? mark.at;
    const fall = fallOf(mark, from, from && marks[marks.indexOf(from) - 1]);
    const hasGoneBack = fall === 'checkpoint';
    isCyclic ||= fall === 'newCount';
    const isOtherCount = hasPosition(mark) && result.reached !== undefined && !isSameCount(result.reached, mark);
    const reached = isCyclic || isOtherCount ? undefined : result.reached;

    // A line with no step lies between two that have one.
    const passed = passedAt(reached, from, hasPosition(mark) ? mark : marks.slice(place).find(hasPosition));
    const middle = Math.max(start, Math.min(mark.at, passed));
    if (hasGoneBack && !isCyclic) result.legs.push({ from: start, to: mark.at, use: 'stalled' });
    else if (place > 0 && !Number.isNaN(passed) && isWork(marks, place))
      result.legs.push({ from: start, to: middle, use: 'redone' }, { from: middle, to: mark.at, use: 'training' });

    if (!hasPosition(mark) || fall === 'lag') continue;
    if (reached?.step !== undefined && mark.step !== undefined && mark.epoch === undefined) {
      const doneBefore = from?.step === undefined || hasGoneBack ? mark.step - 1 : from.step;
      result.stepsRedone += Math.max(0, Math.min(mark.step, reached.step) - doneBefore);
    }
    result.reached = isCyclic ? undefined : furthestIn([reached, mark]);
    from = mark;
  }
  return result;
}
