// Dates the redraws of a progress bar. They share one line and so one stamp, and reach the log only in pieces.
import type { Ms } from '@/lib/model/objects/types';
import { PIECE_BYTES } from '@/lib/model/samples';
import { SECOND } from '@/lib/model/time';
import type { Advance } from '../../programs/program';

interface Draw {
  advance: Advance;
  text: string;
  /** Where it ends in its line, in bytes. */
  offset: number;
  /** The time since the line's first draw. */
  clock: Ms;
}

function secondsBetween(before: Advance, { elapsed = 0, step = 0, total }: Advance): number {
  if (before.total === total && elapsed >= (before.elapsed ?? 0)) return elapsed - (before.elapsed ?? 0);
  return step <= 1 ? elapsed : 0;
}

/** The draws of one line. */
export class Bar {
  count = 0;
  last?: Draw;
  private firstOffset = 0;
  /** The line's stamp is the time of the last draw in its first piece. */
  private clockAtStamp = 0;
  private waiting: Draw[] = [];

  add(advance: Advance, text: string, offset: number): void {
    const { last } = this;
    const clock = last ? last.clock + secondsBetween(last.advance, advance) * SECOND : 0;
    if (!last) this.firstOffset = offset;
    if (offset <= PIECE_BYTES) this.clockAtStamp = clock;
    this.count += 1;
    this.waiting.push((this.last = { advance, text, offset, clock }));
  }

  /** No later draw can change how those so far are dated. */
  get isDated(): boolean {
    return this.count > 1 && (this.last?.offset ?? 0) > PIECE_BYTES;
  }

  /** The draws that were added since the last call. */
  take(): Draw[] {
    return this.waiting.splice(0);
  }

  /** How long after the line's stamp it was made. Negative for before. */
  delayOf({ clock }: Draw): Ms {
    return clock - this.clockAtStamp;
  }

  /** How long the bar takes to fill a piece at this pace. */
  get fillMs(): number | undefined {
    const { last, firstOffset } = this;
    return last && last.offset > firstOffset ? (last.clock * PIECE_BYTES) / (last.offset - firstOffset) : undefined;
  }
}
