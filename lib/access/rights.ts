// One person's rights, as access reviews found them. It keeps those that a list uses up to date.
import { backoffMs } from '@/lib/util/backoff';
import type { Person, ReviewResult } from '@/lib/sources/cluster/reviews';
import type { Right } from '@/lib/model/steps';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { RbacChange } from './rbac-watch';
import {
  isDataGrant,
  isInDoubt,
  isInUse,
  isUrgent,
  noteUse,
  overdueBy,
  RENEW_GRANT_MS,
  RENEWAL_TIMEOUT_MS,
  RETRY_DENIAL_MS,
  UNUSED_MS,
  type Outcome,
  type Remembered,
  type Use,
} from './review-memory';
import type { Lane, ReviewQueue } from './review-queue';
import { ReviewTable } from './review-table';
import type { RoleGuide } from './role-guide';

/** `asking`: a review is under way. `postponed`: no role gives the right, and the review waits for the budget. */
export type Recalled = Outcome | 'asking' | 'postponed';

/** An answer may have changed. */
export type RightsListener = (namespace: string | undefined, use: Use) => void;

/** While the watch on RBAC stands in for renewals, one grant is still renewed this often, to see that reviews agree. */
const SPOT_CHECK_MS = 15_000;
/** Grants take turns at that check. For a person with many, the turns speed up once one is this old. */
const OLD_GRANT_MS = 5 * MINUTE;
const OLD_GRANT_PAUSE_MS = 1500;
/** Each review puts a person's next spare one off by this long. So spare ones only fill the rate up. */
const PACE_MS = { guided: 6 * SECOND, unguided: 1250 };
/** Even someone whose renewals exceed that rate comes to see a new right. */
const MAX_SPARE_PAUSE_MS = MINUTE;
/** How long to wait before looking for an overdue review again, after none was found. */
const SEARCH_PAUSE_MS = 10 * SECOND;
const RETRY = { firstMs: 2000, maxMs: 15_000 };

export class Rights {
  /** When a request or a list last asked. */
  activeAt: number;

  private readonly reviews = new ReviewTable();
  /** Those that `renew` must look at. They are few, among hundreds of denials. */
  private readonly urgent = new Set<Remembered>();
  private readonly postponed = new Set<Remembered>();
  private readonly listeners = new Set<RightsListener>();
  private lastGrantAt = -Infinity;
  private lastSpareAt: number;
  private nextSpareAt = 0;

  /** Without a person, they are those of Trainwatch's own credentials. */
  constructor(
    private readonly queue: ReviewQueue,
    private readonly person?: Person,
    private readonly roles?: RoleGuide,
  ) {
    this.activeAt = this.lastSpareAt = queue.now();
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
    const isHeldHere = this.reviews.find(right, namespace)?.outcome === 'allowed';
    for (const scope of new Set(afresh || isHeldHere || !this.mayHoldEverywhere(right) ? [namespace] : [undefined, namespace])) {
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
    const everywhere = this.mayHoldEverywhere(right) ? this.recallOne(right, undefined, use, isNamed) : 'denied';
    return everywhere === 'denied' ? this.recallOne(right, namespace, use, isNamed) : everywhere;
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

  noteChange(change: RbacChange): void {
    if (!this.roles?.takeChange(change)) return;
    const { namespace } = change;
    this.doubt(this.reviews.in(namespace).filter(({ outcome, pending }) => outcome ?? pending));
    // A review in one namespace may have been granted by a ClusterRoleBinding.
    if (namespace === undefined) this.doubtGrants();
    this.tell(namespace, 'data');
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
    if (!oldestGrant) return;
    const pauseMs = now - oldestGrant.askedAt < OLD_GRANT_MS ? SPOT_CHECK_MS : OLD_GRANT_PAUSE_MS;
    if (now - this.lastGrantAt >= pauseMs) void this.ask(oldestGrant, 'renewal');
  }

  /** Makes the review that is most overdue, if this person's pace allows. It says whether it did. */
  askSpare(): boolean {
    const now = this.queue.now();
    if (now < this.nextSpareAt || !this.queue.hasSpare) return false;
    const whose = !this.person ? 'own' : this.isRbacWatched ? 'watched' : 'unwatched';
    let next: { review: Remembered; overdue: number } | undefined;
    for (const review of this.reviews.all()) {
      if (review.pending) continue;
      if (!isInUse(review, now) && now - review.askedAt > UNUSED_MS) this.forget(review);
      const overdue = isInUse(review, now) && !isUrgent(review) ? overdueBy(review, whose, now) : 0;
      if (overdue >= 1 && overdue > (next?.overdue ?? 0)) next = { review, overdue };
    }
    this.lastSpareAt = now;
    if (next) this.search(next.review);
    else this.nextSpareAt = now + SEARCH_PAUSE_MS;
    return next !== undefined;
  }

  /** Makes postponed reviews for as long as the budget lasts. */
  askPostponed(): void {
    for (const review of this.postponed) {
      if (!this.queue.hasSpare) return;
      this.search(review);
    }
  }

  private search(review: Remembered): void {
    this.queue.spendSpare();
    void this.ask(review, 'search');
  }

  private get isRbacWatched(): boolean {
    return this.roles?.rbac.ageMs() !== undefined;
  }

  /** Without it, every right that a list uses is reviewed at once. */
  private get guide(): RoleGuide | undefined {
    return this.roles?.isReliable ? this.roles : undefined;
  }

  /** One answer for the whole cluster saves an administrator a review for each namespace. */
  private mayHoldEverywhere(right: Right): boolean {
    return this.guide?.gives(right, undefined) ?? true;
  }

  private forget(review: Remembered): void {
    this.reviews.delete(review);
    this.urgent.delete(review);
    this.postponed.delete(review);
  }

  private recallOne(right: Right, namespace: string | undefined, use: Use, isNamed: boolean): Recalled {
    const review = this.reviews.findOrAdd(right, namespace);
    if (!review) return 'failed';
    noteUse(review, use, this.queue.now());
    if (isUrgent(review)) this.urgent.add(review);
    const { outcome } = review;
    if (outcome === 'failed' || (outcome && !isInDoubt(review) && !this.hasExpired(review, use))) return outcome;
    const meanwhile = outcome || review.isAwaited ? undefined : this.answerUntilReviewed(review, use, isNamed);
    if (meanwhile) return meanwhile;
    if (!review.pending) void this.ask(review, this.laneFor(review, isNamed));
    review.isAwaited = true;
    return 'asking';
  }

  /** Undefined if the first review cannot wait for its turn. No data is let out before it. */
  private answerUntilReviewed(review: Remembered, use: Use, isNamed: boolean): Recalled | undefined {
    const { guide } = this;
    const { namespace } = review.question;
    if (!guide) return undefined;
    if (guide.gives(review.question, namespace)) return use === 'data' ? undefined : 'allowed';
    if (isNamed && (use === 'data' || !guide.isMemberOf(namespace))) return undefined;
    // Its turn still comes, for an authorizer that does not show itself.
    if (guide.rbac.isOnlyAuthorizer) return 'denied';
    if (review.pending || this.postponed.has(review)) return 'postponed';
    if (this.queue.hasSpare) return void this.search(review);
    this.postponed.add(review);
    return 'postponed';
  }

  private laneFor({ outcome, question: { namespace } }: Remembered, isNamed: boolean): Lane {
    if (outcome === 'allowed') return 'renewal';
    if (outcome || isNamed || namespace === undefined || this.guide) return 'likely';
    return this.reviews.in(namespace).some((other) => other.outcome === 'allowed') ? 'likely' : 'search';
  }

  /** Up to this time, nothing has happened that could have ended a grant by RBAC without an event on the watch. */
  private watchedUntil(): number {
    return Math.min(this.lastGrantAt, this.queue.now() - (this.roles?.rbac.ageMs() ?? Infinity));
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
    const { isRbacWatched } = this;
    this.postponed.delete(review);
    const paceMs = this.guide ? PACE_MS.guided : PACE_MS.unguided;
    // Spare reviews start on whole seconds. What they lost by that is given back.
    const putOffTo = Math.max(this.nextSpareAt, this.queue.now() - SECOND) + paceMs;
    this.nextSpareAt = Math.min(putOffTo, this.lastSpareAt + MAX_SPARE_PAUSE_MS);
    const done = this.queue.ask(review.question, this.person, lane).then(({ result, sentAt }) => {
      if (review.pending?.done === done) review.pending = undefined;
      const wasOvertaken = sentAt < review.askedAt;
      // A spare review that failed changes nothing, and is no reason to call the list stale.
      const isSpare = lane === 'search' && !review.isAwaited;
      if (isSpare && !result && !review.outcome) this.postponed.add(review);
      if (wasOvertaken || (isSpare && !result)) return;
      this.record(review, result && { ...result, isByRbac: result.isByRbac && isRbacWatched }, sentAt);
      if (!result?.allowed || result.isByRbac || !this.roles || this.roles.hasOtherRights) return;
      this.roles.hasOtherRights = true;
      this.tell(undefined, 'data');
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
    if (use && (outcome !== before || isAwaited || wasExpected)) this.tell(question.namespace, use);
  }

  private tell(namespace: string | undefined, use: Use): void {
    for (const listener of this.listeners) listener(namespace, use);
  }
}
