// One row's run in a server. Until its record has been read, it only holds the last verdict.
import type { JobSummary } from '@/lib/api/jobs';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import type { Verdict } from '@/lib/judge/judge';
import { POD_LOGS } from '@/lib/judge/signals';
import type { Ms } from '@/lib/model/objects/types';
import type { Interval, Run, Usage } from '@/lib/sources/dumps/recorded-run';
import { accountOf, usageOf } from './account';
import { FollowedRun } from './followed-run';
import { heldNow } from './held';
import { unionOf, type WatchLog } from './watch-log';

export class TrackedRun {
  followed?: FollowedRun;
  /** Resolves once it is followed. */
  ready: Promise<void> = Promise.resolve();
  summary: JobSummary;
  /** All that its row has ever rested on. */
  restsOn: readonly string[] = [POD_LOGS];
  goneAt?: Ms;
  private lastUsage?: { version?: number; usage?: Usage };
  private waiting?: { verdict: Verdict; at: Ms };

  constructor(
    /** Of its record. */
    public uid: string,
    row: BoardRow,
    private readonly watch: WatchLog,
  ) {
    this.summary = row.summary;
  }

  get holdsGpus(): boolean {
    return heldNow(this.followed?.run.held ?? []) > 0;
  }

  /** Returns whether its record should be written. */
  see(verdict: Verdict, { summary, restsOn }: BoardRow, now: Ms): boolean {
    this.summary = summary;
    this.restOn(restsOn);
    if (!this.followed) this.waiting = { verdict, at: now };
    return this.followed?.see(verdict, summary.findings, now, this.watch.lastLiveAt(now)) ?? false;
  }

  restOn(resources: readonly string[]): void {
    if (resources.some((one) => !this.restsOn.includes(one))) this.restsOn = [...new Set([...this.restsOn, ...resources])];
  }

  /** Returns whether something has happened since `earlier`. */
  begin(earlier: Run): boolean {
    const { waiting, goneAt } = this;
    this.followed = new FollowedRun(earlier);
    this.waiting = undefined;
    const isNews = waiting !== undefined && this.followed.see(waiting.verdict, this.summary.findings, waiting.at);
    if (goneAt !== undefined) this.followed.end(goneAt);
    return isNews;
  }

  end(now: Ms): void {
    this.goneAt = now;
    this.followed?.end(now);
  }

  /** It no longer changes by itself once no GPU is held. */
  usage(): Usage | undefined {
    const { version } = this.followed ?? {};
    const run = this.lastUsage?.version === version ? undefined : this.current();
    const usage = run ? usageOf(accountOf(run), Infinity) : this.lastUsage?.usage;
    this.lastUsage = this.holdsGpus ? undefined : { version, usage };
    return usage;
  }

  /** Up to the last time at which the data was live. Use it at once, or clone it. */
  current(): Run | undefined {
    const run = this.followed?.asOf(this.goneAt ?? this.watch.until ?? 0);
    if (!run) return undefined;
    const from = run.held[0]?.[0] ?? Infinity;
    const until = this.holdsGpus ? run.seenUntil : (run.held.at(-1)?.[0] ?? 0);
    const own = this.watch.intervals.map(([start, end]): Interval => [Math.max(start, from), Math.min(end, until)]);
    return { ...run, watched: unionOf([...run.watched, ...own]) };
  }
}
