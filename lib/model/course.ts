// How a training advanced over time, in few points. A pause, a step back and a new count each keep both their ends.
import type { Ms } from './objects/types';
import { MINUTE, SECOND } from './time';

/** One advance. The time from the mark before it is its leg. */
export interface Mark {
  at: Ms;
  step?: number;
  epoch?: number;
  total?: number;
  /** The longest time in its leg with no sign of work. The first mark has none. */
  gap?: number;
}

/** A pause up to this long is part of any training. */
export const ORDINARY_GAP = 2 * MINUTE;
export const SMALL_GAP = 10 * SECOND;
const BURST = SECOND / 10;
const GAP_FACTOR = 3;
const SHORTEST_LEG = 30 * SECOND;
/** A leg may grow to this part of the time so far, so a month has under a hundred. */
const LEGS_IN_A_COURSE = 8;
/** For steps within an epoch of unknown length. It only keeps them in order. */
const LONG_EPOCH = 1e7;

/** In steps, or in epochs where the log counts them. */
export function positionOf({ step, epoch, total = LONG_EPOCH }: Mark): number | undefined {
  return epoch === undefined ? step : epoch + (step ?? 0) / total;
}

export function isSameCount(a: Mark, b: Mark): boolean {
  return (a.total ?? b.total) === (b.total ?? a.total) && (a.epoch === undefined) === (b.epoch === undefined);
}

const goesOn = (from: Mark, to: Mark): boolean => isSameCount(from, to) && !((positionOf(to) ?? NaN) < (positionOf(from) ?? NaN));

const areAlike = (a = 0, b = 0): boolean => Math.max(a, b) <= Math.max(SMALL_GAP, GAP_FACTOR * Math.min(a, b));

/** A bar's draws reach the log after the lines of the same steps, which may give no step. The draws take their place. */
function dropLinesAfter(course: Mark[], { at, step }: Mark): void {
  while (step !== undefined && (course.at(-1)?.at ?? -Infinity) >= at && course.at(-1)?.step === undefined) course.pop();
}

export function extendCourse(course: Mark[], mark: Mark): void {
  dropLinesAfter(course, mark);
  const [first, before, last] = [course[0], course[course.length - 2], course[course.length - 1]];
  if (!first || !last) return void course.push({ ...mark, gap: undefined });
  // Buffered lines come all at once, and stand for the time before them.
  if (mark.at <= last.at + ((last.gap ?? 0) > SMALL_GAP && (mark.gap ?? 0) < BURST ? SECOND : 0)) {
    if (mark.step === undefined || !goesOn(last, mark) || positionOf(mark) === positionOf(last)) return;
    if (before) Object.assign(last, { step: mark.step, epoch: mark.epoch, total: mark.total });
    else course.push({ ...mark, at: last.at, gap: 0 });
    return;
  }
  const gap = Math.min(mark.gap ?? Infinity, mark.at - last.at);
  const isInLine =
    before !== undefined &&
    areAlike(gap, last.gap) &&
    mark.at - before.at <= Math.max(SHORTEST_LEG, (mark.at - first.at) / LEGS_IN_A_COURSE) &&
    goesOn(before, last) &&
    goesOn(last, mark) &&
    (last.step === undefined || (before.step !== undefined && mark.step !== undefined));
  if (isInLine) course[course.length - 1] = { ...mark, gap: Math.max(gap, last.gap ?? 0) };
  else course.push({ ...mark, gap });
}

/** Joins the two shortest legs that lie side by side. Those with no pause or step back go first. */
export function dropOneMark(course: Mark[]): void {
  let [best, least] = [0, Infinity];
  for (let index = 1; index < course.length - 1; index++) {
    const [before, mark, next] = [course[index - 1], course[index], course[index + 1]] as [Mark, Mark, Mark];
    const hasPause = Math.max(mark.gap ?? 0, next.gap ?? 0) > ORDINARY_GAP && !areAlike(mark.gap, next.gap);
    const cost = (next.at - before.at + 1) * (hasPause ? 1e4 : 1) * (goesOn(before, mark) && goesOn(mark, next) ? 1 : 1e8);
    if (cost < least) [best, least] = [index, cost];
  }
  const [mark, next] = [course[best], course[best + 1]];
  if (best > 0 && mark && next) course.splice(best, 2, { ...next, gap: Math.max(mark.gap ?? 0, next.gap ?? 0) });
}
