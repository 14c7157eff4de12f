// The API server's time. It stamps every object, so ages and deadlines are only right on its clock.

/** The `Date` header leaves out the milliseconds. */
const HEADER_STEP_MS = 1000;
/** A smaller difference is not worth a note. */
const NOTICEABLE_MS = 10_000;

/** Runs on the monotonic timer, so that a jump of the local clock does not move it, and is corrected by each reply. */
export class ClusterClock {
  /** What to add to `performance.now()` for the API server's time. Until the first reply, the local clock stands in. */
  private offset = Date.now() - performance.now();
  /** The same for the local clock, at the last reply. */
  private localOffset = this.offset;

  now(): number {
    return this.at(performance.now());
  }

  /** The API server's time at a reading of `performance.now()`. */
  at(timerMs: number): number {
    return Math.round(timerMs + this.offset);
  }

  /** The monotonic timer stops while a computer sleeps. Until the next reply, it may be as late as this. */
  latestPossible(): number {
    return this.now() + Math.max(0, Date.now() - performance.now() - this.localOffset);
  }

  /** How far the local clock was ahead at the last reply: negative if it was behind, 0 if it was about right. */
  get localErrorMs(): number {
    const error = this.localOffset - this.offset;
    return Math.abs(error) < NOTICEABLE_MS ? 0 : error;
  }

  /** Takes the `Date` header of a reply that has just come. `sentAt` is its request's `performance.now()`. */
  observe(dateHeader: string | undefined, sentAt: number): void {
    const date = Date.parse(dateHeader ?? '');
    if (Number.isNaN(date)) return;
    const receivedAt = performance.now();
    const least = date - receivedAt;
    const most = date + HEADER_STEP_MS - sentAt;
    // When in doubt it runs behind, so that no deadline passes early.
    if (this.offset < least || this.offset > most) this.offset = least;
    this.localOffset = Date.now() - receivedAt;
  }
}
