// The course of the training in one log.
import { dropOneMark, extendCourse, SMALL_GAP, type Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';
import type { Advance } from '../../programs/program';
import { SIDE_WORK_MAY_TAKE, type Stages } from './stages';

/** A server takes them over after each read. */
const MARKS_KEPT = 16;
const LAGS_WITHIN = 0.9;

export interface Marks {
  course: Mark[];
  /** The longest time with no sign of work since the last mark. */
  gap: number;
}

/** A save or an evaluation that the log announces is a sign of work. */
export function noteGap(track: Marks & Stages, since: Ms, at: Ms): void {
  const { at: workBegan = at, endedAt: workEnded = at } = track.sideWork ?? {};
  const announced = workEnded - workBegan <= SIDE_WORK_MAY_TAKE ? workEnded - Math.max(workBegan, since) : 0;
  track.gap = Math.max(track.gap, at - since - Math.max(0, announced));
}

export function noteMark(
  track: Marks & Pick<Mark, 'total' | 'epoch'> & { all: { at?: Ms } },
  { step, elapsed }: Advance,
  at: Ms,
): void {
  // A bar is drawn before its first step.
  if (step === 0 && elapsed !== undefined) return;
  const { course, gap, total, epoch, all } = track;
  const last = course.at(-1);
  // Of several ranks in one log, some are a little behind.
  const lags =
    gap <= SMALL_GAP &&
    last?.step !== undefined &&
    last.epoch === epoch &&
    step !== undefined &&
    step < last.step &&
    step > LAGS_WITHIN * last.step;
  // Of a draw that was held back, only the time since the one before is known.
  extendCourse(course, { at, step: lags ? last.step : step, total, epoch, gap: at < (all.at ?? at) ? undefined : gap });
  track.gap = 0;
  if (course.length > MARKS_KEPT) dropOneMark(course);
}
