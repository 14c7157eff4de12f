// Dates the redraws of a progress bar. They share one line and so one stamp, and reach the log only in pieces.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { Advance } from '../../programs/program';
import { PIECE_BYTES } from '@/lib/model/samples';

export interface Draw {
  advance: Advance;
  /** Where it ends in its line, in bytes. */
  offset: number;
}

export interface BarTiming {
  /** For each draw, how long after the line's stamp it was made. Negative for before. */
  delays: Ms[];
  /** The line filled a piece, so its stamp is the time of a draw. Otherwise the bar may have stood still long before the stamp. */
  isExact: boolean;
  /** How long the bar takes to fill a piece at this pace. */
  fillMs?: number;
}

function secondsBetween(before: Advance | undefined, { elapsed = 0, step = 0, total }: Advance): number {
  if (!before) return 0;
  if (before.total === total && elapsed >= (before.elapsed ?? 0)) return elapsed - (before.elapsed ?? 0);
  return step <= 1 ? elapsed : 0;
}

export function timingOf(draws: readonly Draw[], lineBytes: number): BarTiming {
  let clock = 0;
  const times = draws.map(({ advance }, index) => (clock += secondsBetween(draws[index - 1]?.advance, advance) * SECOND));
  const stamped = times[draws.findLastIndex(({ offset }) => offset <= PIECE_BYTES)] ?? 0;
  const bytes = (draws.at(-1)?.offset ?? 0) - (draws[0]?.offset ?? 0);
  return {
    delays: times.map((time) => time - stamped),
    isExact: lineBytes >= PIECE_BYTES || draws.length === 1,
    fillMs: bytes > 0 ? (clock * PIECE_BYTES) / bytes : undefined,
  };
}
