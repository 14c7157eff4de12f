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

/** containerd reads 4 KiB at a time, so it writes a line's first piece only when this much has gathered. */
const STAMPED_AT_BYTES = 20 * 1024;
/** tqdm's shortest time between two draws. */
const LEAST_DRAW_MS = 100;

/** The draws of one line. */
export class Bar {
  count = 0;
  last?: Draw;
  private firstOffset = 0;
  /** The line's stamp is the time of the draw that made the runtime write its first piece. */
  private clockAtStamp = 0;
  private clockAtPiece = 0;
  private waiting: Draw[] = [];
  /** The highest so far. One that is worked out from the time left goes up and down. */
  private elapsed = 0;

  private secondsSince(before: Advance, { elapsed = 0, step = 0, total }: Advance): number {
    const isSameBar = before.total === total && (elapsed >= this.elapsed || step >= (before.step ?? 0));
    const from = isSameBar ? this.elapsed : step <= 1 ? 0 : elapsed;
    this.elapsed = Math.max(from, elapsed);
    return this.elapsed - from;
  }

  add(advance: Advance, text: string, offset: number): void {
    const { last } = this;
    const clock = last ? last.clock + this.secondsSince(last.advance, advance) * SECOND : 0;
    if (!last) [this.firstOffset, this.elapsed] = [offset, advance.elapsed ?? 0];
    if (offset <= STAMPED_AT_BYTES) this.clockAtStamp = clock;
    if (offset <= PIECE_BYTES) this.clockAtPiece = clock;
    this.count += 1;
    this.waiting.push((this.last = { advance, text, offset, clock }));
  }

  /** No later draw can change how those so far are dated. */
  get isDated(): boolean {
    return this.count > 1 && (this.last?.offset ?? 0) > STAMPED_AT_BYTES;
  }

  /** The draws that were added since the last call. */
  take(): Draw[] {
    return this.waiting.splice(0);
  }

  /** How long after the line's stamp it was made. Negative for before. */
  delayOf({ clock }: Draw): Ms {
    return clock - this.clockAtStamp;
  }

  /** Every draw is this much later under a runtime that writes a piece as soon as it is full. */
  get doubtMs(): Ms {
    return this.clockAtStamp - this.clockAtPiece;
  }

  /** How long the bar takes to fill a piece at this pace. */
  get fillMs(): number | undefined {
    const { last, firstOffset } = this;
    if (!last) return undefined;
    if (last.clock > 0) return (last.clock * PIECE_BYTES) / (last.offset - firstOffset);
    // A few draws show no time between them, and the bar's own figures give it.
    const { step, elapsed = 0 } = last.advance;
    return step ? (Math.max(LEAST_DRAW_MS, (elapsed * SECOND) / step) * PIECE_BYTES) / Buffer.byteLength(last.text) : undefined;
  }
}
