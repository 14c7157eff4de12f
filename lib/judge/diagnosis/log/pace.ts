// How long a step usually takes, and whether the newest ones take much longer.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';

interface Span {
  ms: number;
  steps: number;
}

export interface Slowdown extends Span {
  since: Ms;
  spans: number;
  /** It may have held a save or an evaluation that the log does not announce. */
  longest: Span;
}

export interface Pace {
  /** Where the present span began. */
  from?: { step: number; at: Ms };
  /** The time for a step in the last usual spans. They are few, so that a batch which grows over hours is no slowdown. */
  usual: number[];
  /** When the last of them began. */
  usualFrom?: Ms;
  slow?: Slowdown;
}

/** A bar's elapsed time is in whole seconds. */
const LEAST_SPAN = 5 * SECOND;
const SPANS_KEPT = 24;
const LEAST_SPANS = 3;
export const SLOW_FACTOR = 3;
/** Lower, so that one step that is a little faster does not end a slowdown. */
const STILL_SLOW_FACTOR = 2;

export const medianOf = (values: readonly number[]): number | undefined => values.toSorted((a, b) => a - b)[values.length >> 1];

export const usualStepMs = ({ usual }: Pace): number | undefined => (usual.length >= LEAST_SPANS ? medianOf(usual) : undefined);

export function notePace(pace: Pace, step: number, at: Ms): void {
  const { from } = pace;
  const isRising = from !== undefined && step > from.step;
  if (isRising && at - from.at < LEAST_SPAN) return;
  pace.from = { step, at };
  if (!isRising) return;
  const span = { ms: at - from.at, steps: step - from.step };
  const stepMs = span.ms / span.steps;
  if (stepMs > (pace.slow ? STILL_SLOW_FACTOR : SLOW_FACTOR) * (usualStepMs(pace) ?? Infinity)) {
    const slow = (pace.slow ??= { since: from.at, spans: 0, ms: 0, steps: 0, longest: span });
    slow.spans += 1;
    slow.ms += span.ms;
    slow.steps += span.steps;
    if (span.ms > slow.longest.ms) slow.longest = span;
    return;
  }
  pace.slow = undefined;
  pace.usual = [...pace.usual, stepMs].slice(-SPANS_KEPT);
  pace.usualFrom = from.at;
}
