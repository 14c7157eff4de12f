// When a server had live data. It is kept beside the records, so that a report can say what it did not see.
import * as z from 'zod';
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { Interval } from '@/lib/sources/dumps/recorded-run';
import { jsonIn } from '@/lib/util/input';
import type { AtomicFiles } from '../atomic-files';

/** The dump reader and the index skip a name that starts with a dot. */
const FILE = '.watched';
const MAX_INTERVALS = 1000;
/** It is told about once a second that the data is live. */
const MISSED_TICKS = 30 * SECOND;
const CATCHES_UP_WITHIN = 3 * SECOND;

const fileShape = z.object({ keptFrom: z.number(), watched: z.array(z.tuple([z.number(), z.number()])) });

export function unionOf(intervals: readonly Interval[]): Interval[] {
  const union: Interval[] = [];
  for (const [from, to] of intervals.toSorted((a, b) => a[0] - b[0])) {
    const last = union.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else if (to > from) union.push([from, to]);
  }
  return union.slice(-MAX_INTERVALS);
}

export class WatchLog {
  /** Records from before this have been removed to make room. */
  keptFrom: Ms = 0;
  private open?: Interval;
  private staleSince?: Ms;

  /** Without files it lasts as long as the process. */
  constructor(
    private readonly files?: AtomicFiles,
    private closed: Interval[] = [],
  ) {}

  get intervals(): Interval[] {
    return this.open ? [...this.closed, this.open] : this.closed;
  }

  /** The last time at which the data was known to be current. */
  get until(): Ms | undefined {
    return this.intervals.at(-1)?.[1];
  }

  /** The last time at which something that has now gone is known to have been there. */
  lastLiveAt(now: Ms): Ms {
    const isBack = this.open !== undefined && now - this.open[0] > CATCHES_UP_WITHIN;
    return isBack ? now : Math.min(now, this.staleSince ?? now);
  }

  noteLive(now: Ms): void {
    // The process was stopped, as on a laptop that slept.
    if (this.open && now - this.open[1] > MISSED_TICKS) this.noteStale(undefined);
    this.open = [this.open?.[0] ?? Math.max(now, this.until ?? 0), Math.max(now, this.until ?? 0)];
  }

  /** `since` is when the data was last known to be current. */
  noteStale(since: Ms | undefined): void {
    if (!this.open) return;
    this.staleSince = Math.max(this.open[0], Math.min(this.open[1], since ?? Infinity));
    this.closed = unionOf([...this.closed, [this.open[0], this.staleSince]]);
    this.open = undefined;
  }

  /** Never rejects. A file that cannot be read shows nothing as watched. */
  async load(): Promise<void> {
    const { data } = fileShape.safeParse(jsonIn((await this.files?.read(FILE).catch(() => undefined)) ?? ''));
    const before = (data?.watched ?? []).map(([from, to]): Interval => [from, Math.min(to, this.open?.[0] ?? to)]);
    this.closed = unionOf([...this.closed, ...before]);
    this.keptFrom = Math.max(this.keptFrom, data?.keptFrom ?? 0);
  }

  /** Never rejects: the folder reports its own problems. */
  async save(): Promise<void> {
    const json = JSON.stringify({ keptFrom: this.keptFrom, watched: this.intervals });
    await this.files?.write(FILE, [Buffer.from(json)], { flush: false }).catch(() => {});
  }
}
