// What is remembered of one access review, and for how long it may be used.
import type { Question } from '@/lib/sources/cluster/reviews';
import type { Right } from '@/lib/model/steps';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Lane } from './review-queue';

/** `failed`: the review request failed. It counts as a denial. */
export type Outcome = 'allowed' | 'denied' | 'failed';

/** What a list needs an answer for. Only one that lets `data` out must be recent: a click is reviewed again. */
export type Use = 'data' | 'button' | 'note';

/** A grant is renewed at this age. With the time that the renewal may take, a right that is taken away ends within 30 s. */
export const RENEW_GRANT_MS = 20 * SECOND;
export const RENEWAL_TIMEOUT_MS = 7 * SECOND;
/** A person's own request asks again about a denial of this age. */
export const RETRY_DENIAL_MS = 10 * SECOND;
/** A list reads all of its answers more often than this, so one that it has not read is no longer needed. */
export const UNUSED_MS = 11 * MINUTE;

export interface Remembered {
  readonly question: Question & Right;
  outcome?: Outcome;
  askedAt: number;
  /** RBAC granted it while roles and bindings were being watched, so the watch will tell when it may have ended. */
  isWatched: boolean;
  /** When something last happened that may have changed the answer. */
  doubtedAt: number;
  /** After a failure. */
  retryAt: number;
  failures: number;
  /** The most demanding use that a list has made of it, and when it last did. */
  use?: Use;
  usedAt: number;
  /** A list has been told that its review is under way, and waits for it. */
  isAwaited?: boolean;
  pending?: { lane: Lane; since: number; done: Promise<void> };
}

export function notYetAsked(question: Question & Right): Remembered {
  return { question, askedAt: -Infinity, isWatched: false, doubtedAt: -Infinity, retryAt: 0, failures: 0, usedAt: -Infinity };
}

export function isInDoubt({ askedAt, doubtedAt }: Remembered): boolean {
  return askedAt < doubtedAt;
}

export function isDataGrant({ outcome, use }: Remembered): boolean {
  return outcome === 'allowed' && use === 'data';
}

/** Its next review cannot wait for the budget. */
export function isUrgent(review: Remembered): boolean {
  return isDataGrant(review) || review.outcome === 'failed' || isInDoubt(review);
}

export function isInUse({ usedAt }: Remembered, now: number): boolean {
  return now - usedAt <= UNUSED_MS;
}

const DEMAND: Record<Use, number> = { note: 0, button: 1, data: 2 };

export function noteUse(review: Remembered, use: Use, now: number): void {
  if (review.use && DEMAND[use] < DEMAND[review.use] && isInUse(review, now)) return;
  review.use = use;
  review.usedAt = now;
}

/** How often to repeat a review that nothing forces, if the budget allows. */
const REPEAT_MS = {
  /** The rights of Trainwatch's own credentials only dim buttons, and each review is an audited request. */
  own: 3 * MINUTE,
  /** The watch on RBAC tells of most changes. */
  watched: 30 * MINUTE,
  unwatched: MINUTE,
};

/** From 1, a spare review is due. Those that may reveal jobs for the first time go before all others. */
export function overdueBy({ outcome, use, askedAt }: Remembered, whose: keyof typeof REPEAT_MS, now: number): number {
  if (!outcome) return use === 'data' ? Infinity : 1;
  return (now - askedAt) / (whose === 'unwatched' && use === 'button' ? 30 * SECOND : REPEAT_MS[whose]);
}
