// Follows the run of every row, and takes each up from its record after a restart of the server.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { jobId } from '@/lib/api/paths';
import type { RunView } from '@/lib/api/runs';
import type { Batch } from '@/lib/fleet/board/board';
import type { Fleet } from '@/lib/fleet/fleet';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import { iso, MINUTE, SECOND } from '@/lib/model/time';
import type { Origin, Run } from '@/lib/sources/dumps/recorded-run';
import { MultiMap } from '@/lib/util/multi-map';
import { inSlice } from '@/lib/util/slices';
import type { RecordFolder } from '../record-folder';
import { uidFor } from '../record-uid';
import { newRun } from './followed-run';
import { originIn, originNamedBy } from './origin';
import { TrackedRun } from './tracked-run';
import { WatchLog } from './watch-log';

const READS_AT_ONCE = 8;
/** Run Again creates the copy this soon after it has deleted the old job. */
const COPIED_WITHIN = 10 * MINUTE;
const TICK_MS = SECOND;
/** What a kill loses of the time that was watched. */
const SAVE_WATCH_MS = 5 * SECOND;

export interface RunListener {
  /** It is followed from now on. `isOld`: its job was there before the server. */
  onBegin?(run: TrackedRun, isOld: boolean): void;
  /** Its record should be written. */
  onNews?(run: TrackedRun): void;
  onEnd?(run: TrackedRun): void;
}

const originalIdOf = ({ summary: { namespace, resource } }: TrackedRun, name: string): string =>
  jobId({ namespace, resource, name });

export class RunTracker {
  /** By the id of the row. */
  readonly runs = new Map<string, TrackedRun>();
  readonly listeners = new Set<RunListener>();
  readonly watch: WatchLog;
  /** When it first had rows. */
  startedAt: Ms = 0;
  /** It rises when a copy or an original comes or goes. */
  copiesVersion = 0;
  /** The records' index and the times that were watched have been read. */
  readonly loaded: Promise<void>;

  /** By id, for their orphans and their copies. Their records may not be written yet. */
  private readonly justGone = new LRUCache<string, TrackedRun>({ max: 1000, ttl: COPIED_WITHIN, ttlAutopurge: true });
  /** By the id of the job that they were made from. */
  private readonly copies = new MultiMap<TrackedRun>();
  private readonly inTurn = pLimit(READS_AT_ONCE);
  private readonly timers: NodeJS.Timeout[];
  private readonly unsubscribe: () => void;
  private load = (): void => {};
  private isLoaded = false;

  constructor(
    readonly fleet: Fleet,
    private readonly folder?: RecordFolder,
  ) {
    this.watch = new WatchLog(folder?.files);
    // The start does not wait for the folder.
    this.loaded = new Promise<void>((resolve) => (this.load = resolve)).then(async () => {
      await Promise.all([folder?.load(), this.watch.load()]);
      this.isLoaded = true;
    });
    this.timers = [
      setInterval(() => this.tick(), TICK_MS).unref(),
      setInterval(() => void this.saveWatch(), SAVE_WATCH_MS).unref(),
    ];
    this.unsubscribe = fleet.subscribe((batch) => this.notice(batch));
  }

  /** Brings the watched time up to now. */
  tick(): void {
    const { state, since } = this.fleet.sync();
    if (state === 'live') this.watch.noteLive(this.fleet.now());
    else this.watch.noteStale(since === undefined ? undefined : Date.parse(since));
  }

  /** Resolves when every row's run is followed. */
  async ready(): Promise<void> {
    this.load();
    await Promise.all([this.loaded, ...Array.from(this.runs.values(), ({ ready }) => ready)]);
  }

  /** Adds what only a server knows of a job's original and its copies. */
  withLinks<View extends RunView>(view: View, id: string, uid: string): View {
    const { copyOf } = view;
    const copies = [...this.copies.get(id)].filter(({ followed }) => followed?.run.origin?.uid === uid);
    const isGone = copyOf?.uid !== undefined && this.runs.get(copyOf.id)?.uid !== copyOf.uid;
    return {
      ...view,
      copyOf: isGone ? { ...copyOf, isGone } : copyOf,
      copies: copies.length > 0 ? copies.map((copy) => ({ id: copy.summary.id, uid: copy.uid })) : undefined,
    };
  }

  async close(): Promise<void> {
    this.unsubscribe();
    for (const timer of this.timers) clearInterval(timer);
    await this.saveWatch();
  }

  private async saveWatch(): Promise<void> {
    this.watch.keptFrom = Math.max(this.watch.keptFrom, this.folder?.prunedUntil ?? 0);
    if (this.isLoaded) await this.watch.save();
  }

  private notice({ transitions, verdicts, isFirst }: Batch): void {
    const now = this.fleet.now();
    if (now - (this.watch.until ?? now) > 2 * TICK_MS) this.tick();
    for (const { id, gone } of transitions) if (gone) this.noticeGone(id, now);
    for (const [id, verdict] of verdicts) {
      const row = this.fleet.rows.get(id);
      if (!row) continue;
      const known = this.runs.get(id);
      const run = known ?? new TrackedRun(row.uid ?? '', row, this.watch);
      if (run.see(verdict, row, now)) this.tell((listener) => listener.onNews?.(run));
      if (!known) this.takeUp(run, verdict, isFirst);
    }
    if (!isFirst || !this.fleet.isReady) return;
    this.startedAt = now;
    this.tick();
    this.load();
  }

  private noticeGone(id: string, now: Ms): void {
    const run = this.runs.get(id);
    if (!run) return;
    this.runs.delete(id);
    const { subject, run: { origin } = newRun() } = run.followed ?? {};
    if (origin) this.copies.delete(originalIdOf(run, origin.name), run);
    if (origin || this.copies.get(id).size > 0) this.copiesVersion += 1;
    // A row also goes when the right to list it does. Its record then has all that is known.
    if (!this.fleet.isDeleted(subject?.job?.uid, run.summary)) return;
    this.tick();
    run.end(this.watch.lastLiveAt(now));
    this.justGone.set(id, run);
    this.tell((listener) => listener.onEnd?.(run));
  }

  private takeUp(run: TrackedRun, { subject }: Verdict, isOld: boolean): void {
    this.runs.set(run.summary.id, run);
    const begin = (earlier: Run): void => {
      const hadRecord = earlier.seenUntil > 0;
      const isNews = run.begin(earlier);
      if (earlier.origin && run.goneAt === undefined) this.noteCopy(run, originalIdOf(run, earlier.origin.name));
      this.tell((listener) => listener.onBegin?.(run, isOld));
      if (isNews && (hadRecord || !isOld)) this.tell((listener) => listener.onNews?.(run));
    };
    const isNew = this.isLoaded && subject.job && !this.folder?.entries.has(run.uid) && !originNamedBy(subject);
    if (isNew) return begin(newRun());
    run.ready = this.loaded.then(async () => {
      const earlier = await this.inTurn(() => this.earlierRunOf(run, subject));
      const named = earlier.origin ? undefined : originNamedBy(subject);
      if (named) earlier.origin = await this.originOf(run, named, subject);
      await inSlice(() => begin(earlier));
    });
  }

  private noteCopy(copy: TrackedRun, originalId: string): void {
    this.copies.add(originalId, copy);
    this.copiesVersion += 1;
    this.fleet.judgeAgain(originalId);
  }

  /** Orphans go on with the run of the job that left them. */
  private async earlierRunOf(run: TrackedRun, subject: Subject): Promise<Run> {
    const job = subject.job ? undefined : this.justGone.get(originalIdOf(run, subject.name));
    const hasLeftThem = job?.followed?.subject?.pods.some(({ uid }) => subject.pods.some((pod) => pod.uid === uid));
    run.uid = job && hasLeftThem ? job.uid : await uidFor(subject, this.folder);
    if (job && hasLeftThem) run.restOn(job.restsOn);
    return (hasLeftThem ? structuredClone(job?.current()) : await this.recordedRun(run.uid, run)) ?? newRun();
  }

  /** `heir` takes over what is in it, and so rests on the same resources. */
  private async recordedRun(uid: string, heir: TrackedRun): Promise<Run | undefined> {
    const entry = this.folder?.entries.get(uid);
    if (entry?.head.usage) heir.restOn(entry.head.restsOn);
    return entry?.head.usage && (await this.folder?.read(entry.fileName).catch(() => undefined))?.evidence.run;
  }

  /** The annotation has only a name, so it means the last job of that name from before the copy. */
  private async originOf(copy: TrackedRun, named: Origin, { job }: Subject): Promise<Origin> {
    const id = originalIdOf(copy, named.name);
    const isEarlier = ({ createdAt = '' }: { createdAt?: string }): boolean => createdAt <= (iso(job?.createdAt) ?? '');
    const live = [this.runs.get(id), this.justGone.get(id)].find((one) => one && isEarlier(one.summary));
    copy.restOn(live?.restsOn ?? []);
    if (live?.followed) return originIn(live.current(), named.name, live.uid);
    const goneSince = iso((job?.createdAt ?? 0) - COPIED_WITHIN);
    const heads = Array.from(this.folder?.entries.values() ?? [], ({ head }) => head).filter(
      ({ goneAt = goneSince }) => goneAt >= goneSince,
    );
    const [head] = heads.filter((one) => one.job.id === id && isEarlier(one.job)).sort((a, b) => b.asOf.localeCompare(a.asOf));
    const uid = live?.uid ?? head?.uid;
    return uid === undefined ? named : originIn(await this.recordedRun(uid, copy), named.name, uid);
  }

  private tell(call: (listener: RunListener) => void): void {
    for (const listener of this.listeners) call(listener);
  }
}
