// The end of a log's losses: those that are not finite, and the last good one before them.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { Advance } from '../../programs/program';
import type { Quote } from './lines';

export interface GoodLoss {
  loss: number;
  at?: Ms;
  epoch?: number;
  step?: number;
  /** The line had no step, so `step` is that of a bar's draw from before it. */
  isLowerBound?: boolean;
}

export interface Losses {
  lastGood?: GoodLoss;
  /** The losses at the end of the log that are NaN or infinite. */
  notFinite?: { count: number; since?: Ms; at?: Ms; step?: number; quote: Quote };
}

/** A bar's elapsed time is in whole seconds, so two dates of one moment can be this far apart. */
export const ROUNDING_MS = 2 * SECOND;

const SAME_MOMENT = SECOND / 10;
/** Lines that come together and give no step may be several ranks' words for one loss. A buffer's worth of them is not. */
const LINES_OF_ONE_LOSS = 16;

/** A finite loss beside a NaN gradient ends a run of bad losses, and is not known to be good. */
export function noteLoss(losses: Losses, seen: GoodLoss, { step: ownStep, hasNanGradient }: Advance, quote: () => Quote): void {
  if (Number.isFinite(seen.loss)) {
    losses.notFinite = undefined;
    if (!hasNanGradient || !losses.lastGood) losses.lastGood = seen;
    return;
  }
  const step = seen.isLowerBound ? undefined : seen.step;
  // A bar draws a step with the loss of the step before, and then again with its own.
  if (step && !losses.notFinite && losses.lastGood?.step === step && losses.lastGood.epoch === seen.epoch)
    losses.lastGood.step = step - 1;
  const bad = (losses.notFinite ??= { count: 0, since: seen.at, step, quote: quote() });
  const isSameMoment = (seen.at ?? Infinity) - (bad.at ?? -Infinity) < SAME_MOMENT;
  bad.count += isSameMoment && ownStep === undefined ? 1 / LINES_OF_ONE_LOSS : 1;
  bad.at = seen.at;
}

/** A bar's draws reach the log after the loss lines of the same steps. */
export function noteLateDraw({ lastGood }: Losses, step: number, at: Ms): void {
  if (lastGood?.isLowerBound && at <= (lastGood.at ?? 0) - ROUNDING_MS) lastGood.step = step;
}
