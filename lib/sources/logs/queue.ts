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
 * - `progress`: what is new in a running job's log. `pause`: the logs of one that has stopped advancing.
 * - `cleanUp`: whether a pod still writes. `lastLines`, `moreLastLines`: for a record, before the pod goes.
 * - `leftOver`: a failure's log that a record wants, and that was not read for its diagnosis.
 */
export type Priority = (typeof SHARES)[number]['priorities'][number];

/**
 * The waiters of one priority. One waits in inverse proportion to the square root of its GPUs, so a job with four times as many
 * goes first and is read twice as often. Its place is fixed when it comes, so later ones cannot hold it back for ever.
 */
class Line<Waiter> {
  /** By the power of two of their GPUs. Within each, the order of coming is the order of places. */
  private readonly bySize = new Map<number, Map<Waiter, number>>();
  private reached = 0;

  get isEmpty(): boolean {
    return this.bySize.size === 0;
  }

  add(waiter: Waiter, gpus: number): void {
    const size = 2 ** Math.ceil(Math.log2(Math.max(1, gpus)));
    const places = this.bySize.get(size) ?? new Map<Waiter, number>();
    this.bySize.set(size, places.set(waiter, this.reached + 1 / Math.sqrt(size)));
  }

  delete(waiter: Waiter): void {
    for (const [size, places] of this.bySize) if (places.delete(waiter) && places.size === 0) this.bySize.delete(size);
  }

  /** Gives the first, which stays in the line. The line moves on evenly, also while many have the same place. */
  advance(): Waiter | undefined {
    const [first] = [...this.bySize.values()].flatMap(([head]) => (head ? [head] : [])).sort((a, b) => a[1] - b[1]);
    this.reached += 1 / [...this.bySize].reduce((sum, [size, places]) => sum + places.size * Math.sqrt(size), 0);
    return first?.[0];
  }
}

export class LogQueue<Waiter> {
  /** The share with the lowest `dueAt` goes next. That counts turns, not time. */
  private readonly shares = SHARES.map(({ weight, priorities }) => ({
    weight,
    dueAt: 0,
    lines: priorities.map((priority) => ({ priority, waiters: new Line<Waiter>() })),
  }));
  private readonly lines = new Map(this.shares.flatMap(({ lines }) => lines.map((line) => [line.priority, line] as const)));
  private readonly waiting = new Map<Waiter, { priority: Priority; gpus: number }>();
  private lastDueAt = 0;
  private timer?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly requestsPerSecond: number,
    /** Returns whether the waiter made a request. It keeps its place until `set` changes that. */
    private readonly giveTurn: (waiter: Waiter) => boolean,
  ) {}

  /** Puts it in the line of that priority, unless it is there. With none, it leaves the queue. */
  set(waiter: Waiter, priority: Priority | undefined, gpus = this.waiting.get(waiter)?.gpus ?? 0): void {
    const before = this.waiting.get(waiter)?.priority;
    if (before === priority || this.isClosed) return;
    if (before) this.lines.get(before)?.waiters.delete(waiter);
    if (!priority) return void this.waiting.delete(waiter);
    this.waiting.set(waiter, { priority, gpus });
    this.lines.get(priority)?.waiters.add(waiter, gpus);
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
      .filter(({ lines }) => lines.some(({ waiters }) => !waiters.isEmpty))
      .sort((a, b) => a.dueAt - b.dueAt);
    const waiter = share?.lines.find(({ waiters }) => !waiters.isEmpty)?.waiters.advance();
    if (!share || waiter === undefined) return void (this.timer = undefined);
    const isSpent = this.giveTurn(waiter);
    this.lastDueAt = share.dueAt;
    if (isSpent) share.dueAt += 1 / share.weight;
    this.timer = setTimeout(() => this.next(), isSpent ? SECOND / this.requestsPerSecond : 0);
  }
}
