// Gives out the turns of one budget of log requests. No step depends on how many are waiting.
import { SECOND } from '@/lib/model/time';

/** While several shares have waiters, each gets turns by its weight. Within one, an earlier priority goes before a later. */
const SHARES = [
  { weight: 9, priorities: ['begun', 'awaited', 'likeliestPod', 'otherPods', 'leftOver'] },
  { weight: 3, priorities: ['progress'] },
  { weight: 3, priorities: ['cleanUp', 'lastLines', 'pause'] },
  { weight: 1, priorities: ['moreLastLines', 'oldLikeliestPod', 'oldOtherPods'] },
] as const;

/**
 * - `begun`: it finishes a reading that is of no use without it. `awaited`: someone is looking at the job.
 * - `likeliestPod`, `otherPods`: a failure's first log, and the rest. `old…`: the same, of a failure long ago.
 * - `progress`: what is new in a running job's log. `pause`: the other logs of one that has stopped advancing.
 * - `cleanUp`: whether a pod still writes. `lastLines`, `moreLastLines`: for a record, before the pod goes.
 * - `leftOver`: a failure's log that a record wants, and that was not read for its diagnosis.
 */
export type Priority = (typeof SHARES)[number]['priorities'][number];

export class LogQueue<Waiter> {
  /** The share with the lowest `dueAt` goes next. That counts turns, not time. */
  private readonly shares = SHARES.map(({ weight, priorities }) => ({
    weight,
    dueAt: 0,
    lines: priorities.map((priority) => ({ priority, waiters: new Set<Waiter>() })),
  }));
  private readonly lines = new Map(this.shares.flatMap(({ lines }) => lines.map((line) => [line.priority, line] as const)));
  private readonly priorities = new Map<Waiter, Priority>();
  private lastDueAt = 0;
  private timer?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly requestsPerSecond: number,
    /** Returns whether the waiter made a request. It keeps its place until `set` changes that. */
    private readonly giveTurn: (waiter: Waiter) => boolean,
  ) {}

  /** Puts it last among those of that priority, unless it is among them. With none, it leaves the queue. */
  set(waiter: Waiter, priority: Priority | undefined): void {
    const before = this.priorities.get(waiter);
    if (before === priority || this.isClosed) return;
    if (before) this.lines.get(before)?.waiters.delete(waiter);
    if (!priority) return void this.priorities.delete(waiter);
    this.priorities.set(waiter, priority);
    this.lines.get(priority)?.waiters.add(waiter);
    this.timer ??= setTimeout(() => this.next());
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  private next(): void {
    // A share saves up no turns while it has no waiters.
    for (const share of this.shares) share.dueAt = Math.max(share.dueAt, this.lastDueAt);
    const [share] = this.shares
      .filter(({ lines }) => lines.some(({ waiters }) => waiters.size > 0))
      .sort((a, b) => a.dueAt - b.dueAt);
    const [waiter] = share?.lines.find(({ waiters }) => waiters.size > 0)?.waiters ?? [];
    if (!share || waiter === undefined) return void (this.timer = undefined);
    const isSpent = this.giveTurn(waiter);
    this.lastDueAt = share.dueAt;
    if (isSpent) share.dueAt += 1 / share.weight;
    this.timer = setTimeout(() => this.next(), isSpent ? SECOND / this.requestsPerSecond : 0);
  }
}
