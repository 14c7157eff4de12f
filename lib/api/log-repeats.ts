import type { LogLine } from './logs';

/** Tells which lines of a log that was opened again have been seen before. */
export class Repeats {
  /** The time of the newest whole line. */
  lastAt: string | undefined;
  /** The latest opening has repeated a line, so nothing is missing before it. */
  overlapped = false;
  private linesAtLast = 0;
  /** From a reopening until its first new line. */
  private toSkip: number | undefined;

  get isCatchingUp(): boolean {
    return this.toSkip !== undefined;
  }

  reopen(): void {
    this.toSkip = this.lastAt === undefined ? undefined : this.linesAtLast;
    this.overlapped = false;
  }

  /** Give it every line, in order. */
  isNew({ at, open }: LogLine): boolean {
    const { lastAt = '' } = this;
    if (this.toSkip !== undefined && (at < lastAt || (at === lastAt && this.toSkip > 0))) {
      // The whole line follows an unfinished one, and counts then.
      if (at === lastAt && !open) this.toSkip--;
      this.overlapped = true;
      return false;
    }
    this.toSkip = undefined;
    if (!open) {
      this.linesAtLast = at === this.lastAt ? this.linesAtLast + 1 : 1;
      this.lastAt = at;
    }
    return true;
  }
}
