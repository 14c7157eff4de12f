// Sends access reviews, so that a crowd that has just connected holds up neither a click nor the end of a right.
import pLimit, { type LimitFunction } from 'p-limit';
import type { Person, Question, ReviewResult } from '@/lib/sources/cluster/reviews';

/**
 * Each has its own queue. `request`: a reply waits for it. `renewal`: a stream must learn whether a right has ended.
 * `likely`: the first review where the person probably has rights. `search`: all others.
 */
export type Lane = 'request' | 'renewal' | 'likely' | 'search';

export type SendReview = (question: Question, person: Person | undefined) => Promise<ReviewResult>;

const AT_ONCE_PER_LANE = 8;
/** A busy server is slow to read each reply. If renewals then queued up, grants would expire, which makes more work still. */
const RENEWALS_AT_ONCE = 48;
const MAX_WAIT_MS = 5000;
/** Reviews that nothing waits for share one budget. It starts full, so that the first people to come are reviewed at once. */
const SPARE_PER_SECOND = 50;
const SPARE_PER_BUSY_SECOND = 10;
const MAX_SPARE = 1000;

export class ReviewQueue {
  private readonly lanes: Record<Lane, LimitFunction> = {
    request: pLimit(AT_ONCE_PER_LANE),
    renewal: pLimit(RENEWALS_AT_ONCE),
    likely: pLimit(AT_ONCE_PER_LANE),
    search: pLimit(AT_ONCE_PER_LANE),
  };
  private spare = MAX_SPARE;
  private isFailing = false;

  constructor(
    private readonly send: SendReview,
    readonly now: () => number,
  ) {}

  /** Undefined if the review failed. `sentAt` is the time from which its result counts. */
  ask(question: Question, person: Person | undefined, lane: Lane): Promise<{ result?: ReviewResult; sentAt: number }> {
    const queuedAt = this.now();
    return this.lanes[lane](async () => {
      const sentAt = this.now();
      // Behind a frozen server, each would take its whole timeout.
      if (this.isFailing && sentAt - queuedAt >= MAX_WAIT_MS) return { sentAt };
      const result = await this.send(question, person).catch(() => undefined);
      this.isFailing = result === undefined;
      return { result, sentAt };
    });
  }

  get hasSpare(): boolean {
    return this.spare >= 1;
  }

  spendSpare(): void {
    this.spare -= 1;
  }

  /** Call it once a second. */
  refill(isBusy: boolean): void {
    this.spare = Math.min(MAX_SPARE, this.spare + (isBusy ? SPARE_PER_BUSY_SECOND : SPARE_PER_SECOND));
  }
}
