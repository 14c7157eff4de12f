// Holds everyone's rights, and shares the budget for reviews among them.
import { performance as processTimer } from 'node:perf_hooks';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { review, type Person } from '@/lib/sources/cluster/reviews';
import type { RbacChange, RbacHints } from './rbac-watch';
import { UNUSED_MS } from './review-memory';
import { ReviewQueue, type SendReview } from './review-queue';
import { Rights } from './rights';
import { RoleGuide } from './role-guide';

/** An API server may apply a change of RBAC later than our watch brings it. So each change is followed up once more. */
const FOLLOW_UP_MS = 5000;
/** The rights of someone with no open stream are kept up to date for this long after their last request. */
const ACTIVE_MS = 60_000;
/** The share of its time that the server works, above which it makes fewer spare reviews. */
const BUSY = 0.5;

export class Reviewer {
  private readonly queue: ReviewQueue;
  /** The person who most recently got a spare review moves to the end of the line. */
  private readonly people = new Map<string, Rights>();
  private readonly followUps: { change: RbacChange; at: number }[] = [];

  constructor(
    send: SendReview,
    private readonly rbac?: RbacHints,
    private readonly now = (): number => performance.now(),
  ) {
    this.queue = new ReviewQueue(send, now);
    if (!rbac) return;
    rbac.onChange = (change) => {
      this.noteChange(change);
      this.followUps.push({ change, at: now() + FOLLOW_UP_MS });
    };
  }

  /** Without a person, those of Trainwatch's own credentials. */
  rightsOf(person: Person | undefined): Rights {
    const key = JSON.stringify(person ?? null);
    const rights =
      this.people.get(key) ?? new Rights(this.queue, person, person && this.rbac && new RoleGuide(this.rbac, person));
    this.people.set(key, rights);
    return rights;
  }

  /** Call it once a second. */
  tick(isBusy = false): void {
    const now = this.now();
    const notDue = this.followUps.findIndex(({ at }) => at > now);
    for (const { change } of this.followUps.splice(0, notDue < 0 ? Infinity : notDue)) this.noteChange(change);

    this.queue.refill(isBusy);
    const active: Rights[] = [];
    for (const [key, rights] of [...this.people]) {
      if (rights.hasListeners) rights.activeAt = now;
      if (now - rights.activeAt > UNUSED_MS) this.people.delete(key);
      if (now - rights.activeAt > ACTIVE_MS) continue;
      active.push(rights);
      rights.renew();
      if (rights.askSpare() && this.people.delete(key)) this.people.set(key, rights);
    }
    for (const rights of active) rights.askPostponed();
  }

  private noteChange(change: RbacChange): void {
    for (const rights of this.people.values()) rights.noteChange(change);
  }
}

/** It keeps the rights up to date until the signal. */
export function startReviewer(client: HttpsClient, rbac?: RbacHints, signal?: AbortSignal): Reviewer {
  const reviewer = new Reviewer((question, person) => review(client, question, person), rbac);
  let before = processTimer.eventLoopUtilization();
  const ticks = setInterval(() => {
    if (signal?.aborted) return clearInterval(ticks);
    const { utilization } = processTimer.eventLoopUtilization(before);
    before = processTimer.eventLoopUtilization();
    reviewer.tick(utilization > BUSY);
  }, 1000).unref();
  return reviewer;
}
