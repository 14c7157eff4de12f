import { setTimeout as sleep } from 'node:timers/promises';
import { type BenchCluster, isStuck, jobName, type WorkerState } from './cluster';

export interface Change {
  job: string;
  state: WorkerState;
  at: number;
}

const TICK_MS = 5;
/** More would wait here, and that wait would count as Trainwatch's delay. */
const WRITES_AT_ONCE = 128;

/** Changes one worker of each healthy job in turn, to `state` and on the next round back, at a steady rate. */
export class Churn {
  private static readonly open = new Set<Churn>();

  /** By job, oldest first. */
  readonly changes = new Map<string, Change[]>();
  count = 0;
  seconds = 0;
  private readonly indexes: number[];
  private isOver = false;
  private readonly running: Promise<void>;

  constructor(
    private readonly fleet: BenchCluster,
    private readonly perSecond: number,
    private readonly state: WorkerState = 'pending',
  ) {
    this.indexes = Array.from({ length: fleet.jobs }, (_, index) => index).filter((index) => !isStuck(index));
    this.running = this.run();
    Churn.open.add(this);
  }

  /** So that a measure that has failed does not disturb the next. */
  static async endAll(): Promise<void> {
    await Promise.allSettled([...Churn.open].map((churn) => churn.stop().then(() => churn.undo())));
    Churn.open.clear();
  }

  async stop(): Promise<void> {
    this.isOver = true;
    await this.running;
  }

  /** Leaves the fleet as it was found. */
  async undo(): Promise<void> {
    Churn.open.delete(this);
    const changed = this.indexes.filter((index) => this.changes.get(jobName(index))?.at(-1)?.state === this.state);
    await this.fleet.etcd.put(changed.map((index) => this.fleet.workerOf(index, 'running')));
  }

  private async run(): Promise<void> {
    const started = performance.now();
    const writes = new Set<Promise<void>>();
    while (!this.isOver) {
      // By the clock, and without waiting for replies, so that the load falls only if etcd can take no more.
      while (writes.size < WRITES_AT_ONCE && this.count < ((performance.now() - started) / 1000) * this.perSecond) {
        const write = this.change(this.count++).finally(() => writes.delete(write));
        writes.add(write);
      }
      await sleep(TICK_MS);
    }
    await Promise.all(writes);
    this.seconds = (performance.now() - started) / 1000;
  }

  private change(turn: number): Promise<void> {
    const index = this.indexes[turn % this.indexes.length] ?? 0;
    const state = Math.floor(turn / this.indexes.length) % 2 === 0 ? this.state : 'running';
    const job = jobName(index);
    this.changes.set(job, [...(this.changes.get(job) ?? []), { job, state, at: performance.now() }]);
    return this.fleet.etcd.put([this.fleet.workerOf(index, state)]);
  }
}

export async function churnFor(seconds: number, churn: Churn): Promise<void> {
  await sleep(seconds * 1000);
  await churn.stop();
}

/** How long each change took to reach one listener. */
export class Arrivals {
  readonly delays: number[] = [];
  /** The longest that a change was missing while the listener took its rows for live. */
  longestWhileLive = 0;
  private readonly seen = new Map<string, number>();

  /** With each of the `expected` changes that never arrived as endlessly late. */
  delaysOf(expected: number): number[] {
    return [...this.delays, ...Array<number>(expected - this.delays.length).fill(Infinity)];
  }

  note(churn: Churn, job: string, state: WorkerState, liveAt = performance.now()): void {
    const now = performance.now();
    const changes = churn.changes.get(job) ?? [];
    const from = this.seen.get(job) ?? 0;
    // A change that a later one overtook counts as arriving with that one.
    const upTo = changes.findLastIndex((change) => change.state === state) + 1;
    for (const { at } of changes.slice(from, upTo)) {
      this.delays.push(now - at);
      this.longestWhileLive = Math.max(this.longestWhileLive, liveAt - at);
    }
    this.seen.set(job, Math.max(from, upTo));
  }
}
