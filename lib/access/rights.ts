// One person's rights, as access reviews found them. It keeps those that a list uses up to date.
import { backoffMs } from '@/lib/util/backoff';
import type { Person, ReviewResult } from '@/lib/sources/cluster/reviews';
import type { Right } from '@/lib/model/steps';
import { subjectsOf, type RbacChange, type RbacHints } from './rbac-watch';
import {
  isDataGrant,
  isInDoubt,
  isInUse,
  isUrgent,
  noteUse,
  OWN_RIGHTS_INTERVAL_MS,
  RENEW_GRANT_MS,
  RENEWAL_TIMEOUT_MS,
  RETRY_DENIAL_MS,
  spareIntervalOf,
  UNUSED_MS,
  type Outcome,
  type Remembered,
  type Use,
} from './review-memory';
import type { Lane, ReviewQueue } from './review-queue';
import { ReviewTable } from './review-table';

/** `asking`: a review is under way. `postponed`: it waits for the budget, as no binding there names the person. */
export type Recalled = Outcome | 'asking' | 'postponed';

/** A review has changed an answer. */
export type RightsListener = (namespace: string | undefined, use: Use) => void;

/** While the watch on RBAC stands in for renewals, one grant is still renewed this often, to see that reviews agree. */
const SPOT_CHECK_MS = 15_000;
/** Spare reviews fill a person's rate up to this many a second. */
const REVIEWS_PER_SECOND = 0.8;
const MAX_DEBT = 20;
/** How long to wait before looking for an overdue review again, after none was found. */
const SEARCH_PAUSE_MS = 10_000;
const RETRY = { firstMs: 2000, maxMs: 15_000 };

export class Rights {
  /** When a request or a list last asked. */
  activeAt: number;

  private readonly reviews = new ReviewTable();
  /** Those that `renew` must look at. They are few, among hundreds of denials. */
  private readonly urgent = new Set<Remembered>();
  private readonly postponed = new Set<Remembered>();
  private readonly listeners = new Set<RightsListener>();
  private readonly subjects: ReadonlySet<string>;
  private lastGrantAt = -Infinity;
  private credit = 0;
  private nothingOverdueUntil = 0;

  /** Without a person, they are those of Trainwatch's own credentials. */
  constructor(
    private readonly queue: ReviewQueue,
    private readonly person?: Person,
    private readonly rbac?: RbacHints,
  ) {
    this.subjects = person ? subjectsOf(person) : new Set();
    this.activeAt = queue.now();
  }

  get hasListeners(): boolean {
    return this.listeners.size > 0;
  }

  subscribe(listener: RightsListener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** For a person's own request. With `afresh`, cached answers are not used. */
  async check(right: Right, namespace: string | undefined, afresh = false): Promise<Outcome> {
    this.activeAt = this.queue.now();
    let outcome: Outcome = 'failed';
    // One cluster-wide answer saves an administrator a review for each namespace. Skip it if the right is held here.
    const isHeldHere = this.reviews.find(right, namespace)?.outcome === 'allowed';
    for (const scope of new Set(afresh || isHeldHere ? [namespace] : [undefined, namespace])) {
      const review = this.reviews.findOrAdd(right, scope);
      if (!review) return 'failed';
      if (afresh || !this.isRecent(review)) {
        const shared = !afresh && !isInDoubt(review) && review.pending?.lane === 'request' && review.pending.done;
        await (shared || this.ask(review, 'request'));
      }
      outcome = review.outcome ?? 'failed';
      if (outcome !== 'denied') break;
    }
    return outcome;
  }

  /** For a list. It answers from memory, and starts the review if it cannot. `isNamed`: the person asked for this namespace. */
  recall(right: Right, namespace: string | undefined, use: Use, isNamed: boolean): Recalled {
    const everywhere = this.recallOne(right, undefined, use, isNamed);
    return everywhere === 'denied' && namespace !== undefined ? this.recallOne(right, namespace, use, isNamed) : everywhere;
  }

  /** A person who opens a list may just have been given a right, across the cluster or in a namespace that they name. */
  retryDenials(namespaces: readonly string[]): void {
    const now = this.queue.now();
    this.activeAt = now;
    for (const namespace of [undefined, ...namespaces])
      this.doubt(
        this.reviews.in(namespace).filter(({ outcome, askedAt }) => outcome === 'denied' && now - askedAt > RETRY_DENIAL_MS),
      );
    // With no list open, nothing may have retried the reviews that failed.
    for (const review of this.hasListeners ? [] : this.reviews.all())
      if (review.outcome === 'failed' && !review.pending && now >= review.retryAt) this.forget(review);
  }

  noteChange({ subjects, namespace }: RbacChange): void {
    if (!subjects.some((subject) => this.subjects.has(subject))) return;
    this.doubt(this.reviews.in(namespace));
    // A review in one namespace may have been granted by a ClusterRoleBinding.
    if (namespace === undefined) this.doubtGrants();
  }

  /** Call it once a second. It starts the reviews that must be made. */
  renew(): void {
    const now = this.queue.now();
    const watchedUntil = this.watchedUntil();
    let oldestGrant: Remembered | undefined;
    for (const review of this.urgent) {
      const isGrant = isDataGrant(review);
      if (review.pending) {
        if (isGrant && now - review.pending.since >= RENEWAL_TIMEOUT_MS) this.record(review, undefined, review.askedAt);
      } else if (!isInUse(review, now) || !isUrgent(review)) {
        this.urgent.delete(review);
      } else if (!isGrant) {
        if (now >= review.retryAt) void this.ask(review, 'likely');
      } else if (isInDoubt(review) || this.ageOf(review, watchedUntil) >= RENEW_GRANT_MS) {
        void this.ask(review, 'renewal');
      } else if (review.isWatched && review.askedAt < (oldestGrant?.askedAt ?? Infinity)) {
        oldestGrant = review;
      }
    }
    if (oldestGrant && now - this.lastGrantAt >= SPOT_CHECK_MS) void this.ask(oldestGrant, 'renewal');
    this.credit = Math.min(2, this.credit + REVIEWS_PER_SECOND);
  }

  /** Repeats the review that is most overdue, if this person's rate and the shared budget allow. It says whether it did. */
  askSpare(): boolean {
    const now = this.queue.now();
    if (now < this.nothingOverdueUntil || this.credit < 1 || !this.queue.hasSpare) return false;
    const isRbacWatched = this.rbac?.ageMs() !== undefined;
    let next: { review: Remembered; overdue: number } | undefined;
    for (const review of this.reviews.all()) {
      if (review.pending) continue;
      if (!isInUse(review, now) && now - review.askedAt > UNUSED_MS) this.forget(review);
      const intervalMs = this.person ? spareIntervalOf(review, isRbacWatched) : OWN_RIGHTS_INTERVAL_MS;
      const overdue = review.outcome && isInUse(review, now) ? (now - review.askedAt) / intervalMs : 0;
      if (overdue >= (next?.overdue ?? 1)) next = { review, overdue };
    }
    if (!next) this.nothingOverdueUntil = now + SEARCH_PAUSE_MS;
    if (!next || !this.queue.takeSpare()) return false;
    void this.ask(next.review, isDataGrant(next.review) ? 'renewal' : 'search');
    return true;
  }

  /** Makes postponed reviews for as long as the budget lasts, and returns whether budget is left. */
  askPostponed(): boolean {
    for (const review of this.postponed) {
      if (!this.queue.takeSpare()) return false;
      void this.ask(review, 'search');
    }
    return true;
  }

  private forget(review: Remembered): void {
    for (const holder of [this.reviews, this.urgent, this.postponed]) holder.delete(review);
  }

  private recallOne(right: Right, namespace: string | undefined, use: Use, isNamed: boolean): Recalled {
    const review = this.reviews.findOrAdd(right, namespace);
    if (!review) return 'failed';
    const isNewUse = review.use !== use;
    noteUse(review, use, this.queue.now());
    if (isUrgent(review)) this.urgent.add(review);
    const { outcome } = review;
    if (outcome === 'failed' || (outcome && !isInDoubt(review) && !this.hasExpired(review, use))) return outcome;
    if (!outcome && !review.isAwaited && !isNewUse && !isNamed) return 'postponed';
    if (!review.pending) {
      const lane = outcome === 'allowed' ? 'renewal' : outcome || isNamed ? 'likely' : this.firstLane(review);
      if (lane) void this.ask(review, lane);
      else this.postponed.add(review);
    }
    if (!review.pending) return 'postponed';
    review.isAwaited = true;
    return 'asking';
  }

  /** Undefined postpones the review. */
  private firstLane({ question: { namespace }, use }: Remembered): Lane | undefined {
    const isRbacWatched = this.rbac?.ageMs() !== undefined;
    if (use !== 'note') {
      if (namespace === undefined || this.rbac?.hasBinding(this.subjects, namespace)) return 'likely';
      if (this.reviews.in(namespace).some(({ outcome }) => outcome === 'allowed')) return 'likely';
      // Nothing else tells where this person has rights.
      if (!isRbacWatched) return 'search';
    }
    return this.queue.takeSpare() ? 'search' : undefined;
  }

  /** Up to this time, nothing has happened that could have ended a grant by RBAC without an event on the watch. */
  private watchedUntil(): number {
    return Math.min(this.lastGrantAt, this.queue.now() - (this.rbac?.ageMs() ?? Infinity));
  }

  private ageOf({ askedAt, isWatched }: Remembered, watchedUntil: number): number {
    return this.queue.now() - (isWatched ? Math.max(askedAt, watchedUntil) : askedAt);
  }

  private hasExpired(review: Remembered, use: Use): boolean {
    const limit = RENEW_GRANT_MS + RENEWAL_TIMEOUT_MS;
    return review.outcome === 'allowed' && use === 'data' && this.ageOf(review, this.watchedUntil()) > limit;
  }

  private isRecent(review: Remembered): boolean {
    if (review.outcome === 'failed') return this.queue.now() < review.retryAt;
    const limit = review.outcome === 'allowed' ? RENEW_GRANT_MS : RETRY_DENIAL_MS;
    return !isInDoubt(review) && this.ageOf(review, this.watchedUntil()) < limit;
  }

  private doubt(reviews: Iterable<Remembered>): void {
    const now = this.queue.now();
    for (const review of reviews) {
      review.doubtedAt = now;
      this.urgent.add(review);
    }
  }

  private doubtGrants(): void {
    this.doubt(this.reviews.all().filter(({ outcome, pending }) => outcome === 'allowed' || pending));
  }

  private ask(review: Remembered, lane: Lane): Promise<void> {
    const isRbacWatched = this.rbac?.ageMs() !== undefined;
    this.postponed.delete(review);
    this.credit = Math.max(-MAX_DEBT, this.credit - 1);
    const done = this.queue.ask(review.question, this.person, lane).then(({ result, sentAt }) => {
      if (review.pending?.done === done) review.pending = undefined;
      const wasOvertaken = sentAt < review.askedAt;
      const isSpareDenial = lane === 'search' && review.outcome === 'denied' && !review.isAwaited;
      // A denial that could not be repeated still denies, and is no reason to call the list stale.
      if (wasOvertaken || (isSpareDenial && !result)) return;
      this.record(review, result && { ...result, isByRbac: result.isByRbac && isRbacWatched }, sentAt);
    });
    review.pending = { lane, since: review.pending?.since ?? this.queue.now(), done };
    return done;
  }

  private record(review: Remembered, result: ReviewResult | undefined, askedAt: number): void {
    const { outcome: before, question, use, isAwaited } = review;
    const wasExpected = isInDoubt(review);
    const outcome = result ? (result.allowed ? 'allowed' : 'denied') : 'failed';
    Object.assign(review, { outcome, askedAt, isWatched: result?.isByRbac ?? false, isAwaited: false });
    review.retryAt = result ? 0 : this.queue.now() + backoffMs(review.failures, RETRY);
    review.failures = result ? 0 : review.failures + 1;
    if (isUrgent(review)) this.urgent.add(review);
    if (outcome === 'allowed') this.lastGrantAt = Math.max(this.lastGrantAt, askedAt);
    // Rights are granted and revoked in sets. If one changed unexpectedly, related ones may have changed too.
    if (!wasExpected && before === 'allowed' && outcome !== 'allowed') this.doubtGrants();
    if (!wasExpected && before === 'denied' && outcome === 'allowed')
      this.doubt(this.reviews.in(question.namespace).filter((one) => one.outcome === 'denied'));
    if (use && (outcome !== before || isAwaited || wasExpected))
      for (const listener of this.listeners) listener(question.namespace, use);
  }
}
