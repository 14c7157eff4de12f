// What the time between an attempt's steps was: training, steps that were done before, or a pause that the log does not explain.
import type { Use } from '@/lib/api/runs';
import { isSameCount, ORDINARY_GAP, positionOf, type Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';

interface Legs {
  legs: { from: Ms; to: Ms; use: Use }[];
  stepsRedone: number;
  /** The furthest step, of this attempt or an earlier one. */
  reached?: Mark;
}

/** A long leg is training if its steps came at about the pace of those beside it. */
const PACE_FACTOR = 1.5;
/** A count that falls below this part of where it was has begun again, as in an epoch that the log does not number. */
const NEW_COUNT = 0.1;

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

/** `earlier` is the furthest step of the attempts before. */
export function legsOf(marks: readonly Mark[], earlier: Mark | undefined): Legs {
  const result: Legs = { legs: [], stepsRedone: 0, reached: earlier };
  let from: Mark | undefined;
  for (const [place, mark] of marks.entries()) {
    const start = marks[place - 1]?.at ?? mark.at;
    let { reached } = result;
    const hasGoneBack = from !== undefined && hasPosition(mark) && placeOf(mark) < placeOf(from);
    const isNewCount = hasGoneBack && (placeOf(mark) <= NEW_COUNT * placeOf(from ?? mark) || from?.step === from?.total);
    if (hasPosition(mark) && reached && (isNewCount || !isSameCount(reached, mark))) reached = undefined;

    // A line with no step lies between two that have one.
    const to = hasPosition(mark) ? mark : marks.slice(place).find(hasPosition);
    let redoneUntil = start;
    if (reached && from && to && placeOf(from) < placeOf(reached)) {
      const share = placeOf(to) <= placeOf(reached) ? 1 : (placeOf(reached) - placeOf(from)) / (placeOf(to) - placeOf(from));
      redoneUntil = Math.max(start, Math.min(mark.at, Math.round(from.at + share * (to.at - from.at))));
    }
    if (place > 0 && !(hasGoneBack && !isNewCount) && isWork(marks, place))
      result.legs.push({ from: start, to: redoneUntil, use: 'redone' }, { from: redoneUntil, to: mark.at, use: 'training' });

    if (!hasPosition(mark)) continue;
    if (reached?.step !== undefined && mark.step !== undefined && mark.epoch === undefined) {
      const doneBefore = from?.step === undefined || hasGoneBack ? mark.step - 1 : from.step;
      result.stepsRedone += Math.max(0, Math.min(mark.step, reached.step) - doneBefore);
    }
    result.reached = furthestIn([reached, mark]);
    from = mark;
  }
  return result;
}
