// Viewers who are the same person and look at the same namespaces. Their events are made once.
import { deltaBetween } from '@/lib/api/delta';
import type { JobDetail } from '@/lib/api/jobs';
import { withCaveats } from '../seen/caveats';
import type { Projections } from '../seen/projection';
import { UNUSED_MS } from '@/lib/access/review-memory';
import type { Viewer } from '@/lib/access/viewer';
import type { ListChanges, VisibleList } from '../seen/visible-list';
import { parseJobId } from '@/lib/api/paths';
import type { Sync } from '@/lib/api/stream';
import { groupBy } from '@/lib/util/collections';
import { changesFrame, frame, missedFrames, TOUCHED_MS, touchedFrame } from './frames';
import type { JobsEvent } from './jobs-event';
import type { Tab } from './tab';
import type { Readers } from './readers';

/** Reviews are answered in bursts, and one pass over the rows serves them all. */
const GATHER_MS = 20;
/** Rows that wait for a review longer than this are no longer called live. */
const MAX_WAIT_MS = 3000;
const NOTES_MS = 10_000;
const ALL_ROWS_MS = UNUSED_MS - 60_000;

const STILL_SYNCING = JSON.stringify({ state: 'syncing', notes: [] } satisfies Sync);

/** What all audiences share. */
export interface Shared {
  projections: Projections;
  readers: Readers<Audience>;
  jobsEvent: JobsEvent;
  /** The same object for as long as nothing in it changes. */
  sync(viewer: Viewer): Sync;
  onFailure(error: unknown): void;
}

export class Audience {
  readonly tabs = new Set<Tab>();

  private readonly list: VisibleList;
  /** Rows that the person sees, and whose detail may have changed since they were last told. */
  private readonly touched = new Set<string>();
  private readonly toldAt = new Map<string, number>();
  /** What the jobs in focus looked like when their viewers were last told. */
  private readonly details = new Map<string, JobDetail | undefined>();
  /** The first reviews have been answered. Until then, no row is sent. */
  private isComplete = false;
  private sent?: { json: string; isLive: boolean };
  /** The source's sync as it was last looked at. Undefined makes the next check look again. */
  private sourceSync?: Sync;
  private waitingSince?: number;
  private gathering?: NodeJS.Timeout;
  private readonly doneAt = { notes: performance.now(), allRows: performance.now() };

  constructor(
    private readonly shared: Shared,
    private readonly viewer: Viewer,
    namespaces: readonly string[],
  ) {
    this.list = shared.projections.openList(viewer, namespaces, {
      onRights: (namespace) => {
        shared.readers.include(this, namespace);
        this.gathering ??= setTimeout(() => this.takeRights(), GATHER_MS);
      },
      onClosed: (namespace, resource) => shared.readers.exclude(this, namespace, resource),
    });
    shared.readers.include(this);
  }

  add(tab: Tab): void {
    this.tabs.add(tab);
    tab.connection.onDrain = () => this.catchUp(tab);
    this.takeRights();
    this.catchUp(tab);
  }

  /** Takes the ids of the rows that were judged again. */
  take(judged: readonly string[]): void {
    this.guarded(() => {
      const { updated, removed } = this.list.update(judged);
      for (const id of judged) if (this.list.rows.has(id)) this.touch(id);
      if (updated.length + removed.length > 0 && this.isComplete) this.sendChanges({ updated, removed });
      // A failed review may have cost a row, which must not look like a deleted job.
      if (removed.length > 0) this.tellSync();
    });
  }

  /** Call it a few times a second. */
  check(): void {
    this.guarded(() => {
      if (this.isDue('notes', NOTES_MS)) {
        this.list.outdateNotes();
        this.sourceSync = undefined;
      }
      if (this.isDue('allRows', ALL_ROWS_MS)) {
        this.list.outdateAll();
        this.shared.readers.include(this);
        this.take([]);
      }
      if (this.list.isWaiting || this.sourceSync !== this.shared.sync(this.viewer)) this.tellSync();
      const touched = this.touched.size > 0 ? this.takeTouched() : [];
      if (touched.length > 0) this.broadcast(touchedFrame(touched), touched, ({ options }) => options.touched);
    });
  }

  /** `ids` are those of the jobs that the event is about. */
  private broadcast(chunk: Uint8Array, ids: readonly string[], isFor: (tab: Tab) => unknown): void {
    for (const tab of this.tabs) if (isFor(tab)) tab.sendIfKeepingUp(chunk, ids);
  }

  close(): void {
    clearTimeout(this.gathering);
    this.list.close();
    this.shared.readers.remove(this);
  }

  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.shared.onFailure(error);
      // Their rows may be wrong now. They reconnect to a new audience.
      for (const tab of this.tabs) tab.connection.close();
    }
  }

  private isDue(task: keyof Audience['doneAt'], intervalMs: number): boolean {
    const now = performance.now();
    if (now - this.doneAt[task] < intervalMs) return false;
    this.doneAt[task] = now;
    return true;
  }

  private takeRights(): void {
    clearTimeout(this.gathering);
    this.gathering = undefined;
    this.take([]);
    this.guarded(() => this.tellSync());
  }

  private tellSync(): void {
    const { isWaiting, caveats } = this.list;
    this.waitingSince = isWaiting ? (this.waitingSince ?? performance.now()) : undefined;
    const isLate = performance.now() - (this.waitingSince ?? Infinity) > MAX_WAIT_MS;
    if (!this.isComplete && isWaiting) return isLate ? this.sendSync(STILL_SYNCING, false) : undefined;
    if (!this.isComplete) for (const tab of this.tabs) tab.needsEverything = true;
    this.isComplete = true;

    this.sourceSync = this.shared.sync(this.viewer);
    const sync = withCaveats(this.sourceSync, caveats);
    // A stale state is sent at once. A live state waits for its rows.
    if (sync.state !== 'live' || !isWaiting) return this.sendSync(JSON.stringify(sync), sync.state === 'live');
    if (!isLate || !this.sent?.isLive) return;
    const problem = 'The cluster is slow to check your rights, so some jobs may be out of date.';
    this.sendSync(JSON.stringify({ ...sync, state: 'stale', problem } satisfies Sync), false);
  }

  private sendSync(json: string, isLive: boolean): void {
    if (json !== this.sent?.json) {
      // Other notes mean other rights, which the detail of any job may show.
      if (this.sent?.isLive && isLive) for (const id of this.list.rows.keys()) this.touch(id);
      this.sent = { json, isLive };
    }
    for (const tab of this.tabs) this.catchUp(tab);
  }

  /** Sends a tab the rows and the sync that it lacks, if it has room. */
  private catchUp(tab: Tab): void {
    const { needsEverything, missed, syncJson, options } = tab;
    const { rows } = this.list;
    const json = this.sent?.json;
    if (json === undefined || !tab.connection.hasRoom) return;
    const { replay } = tab;
    tab.needsEverything = false;
    tab.missed = undefined;
    tab.syncJson = json;
    // Every row, sent to each viewer that is only a little behind, would put a busy server further behind.
    if (needsEverything || (missed && !replay && missed.ids.size > rows.size / 2))
      return tab.connection.send(...this.shared.jobsEvent.partsOf(this.isComplete ? [...rows.values()] : [], json));
    // The rows go first, as the sync may call them live.
    if (missed) tab.connection.send(replay ?? missedFrames([...missed.ids], rows, options));
    if (json !== syncJson) tab.connection.send(frame('sync', json));
  }

  private sendChanges(changes: ListChanges): void {
    const changed = [...changes.updated.map(([{ summary }]) => summary.id), ...changes.removed];
    for (const id of changed) this.touch(id);
    // Each write is compressed and flushed on its own, so one that can go with the changes does.
    const touched = this.takeTouched();
    for (const tabs of groupBy([...this.tabs], ({ options }) => `${options.touched} ${options.deltas}`).values()) {
      const options = tabs[0]?.options;
      const named = options?.touched ? touched : [];
      const chunk = Buffer.concat([changesFrame(changes, options), ...(named.length > 0 ? [touchedFrame(named)] : [])]);
      const ids = [...changed, ...named];
      for (const tab of tabs) tab.sendIfKeepingUp(chunk, ids);
    }
  }

  private touch(id: string): void {
    if (this.isComplete) this.touched.add(id);
  }

  /** The jobs that may be named in a `touched` event now, if someone wants one. */
  private takeTouched(): string[] {
    const now = performance.now();
    for (const [id, at] of this.toldAt) if (now - at >= TOUCHED_MS) this.toldAt.delete(id);
    const ids = [...this.touched].filter((id) => !this.toldAt.has(id));
    const options = [...this.tabs].map((tab) => tab.options);
    const inFocus = new Set(options.flatMap(({ focus }) => focus ?? []));
    for (const id of this.details.keys()) if (!inFocus.has(id)) this.details.delete(id);
    for (const id of ids) {
      this.touched.delete(id);
      this.toldAt.set(id, now);
    }
    for (const id of inFocus) if (ids.includes(id) || ids.includes(`${id}/orphans`)) void this.tellFocus(id);
    return options.some(({ touched }) => touched) ? ids : [];
  }

  /** Only a change that this person can see is told. */
  private async tellFocus(id: string): Promise<void> {
    // A job's id also stands for its orphans, while there is no such job.
    const ref = (this.list.rows.has(id) || this.list.rows.has(`${id}/orphans`)) && parseJobId(id);
    const detail = ref ? await this.shared.projections.detail(this.viewer, ref).catch(() => undefined) : undefined;
    const isNews = !this.details.has(id) || deltaBetween(this.details.get(id), detail);
    this.details.set(id, detail);
    if (!isNews) return;
    this.broadcast(frame('job', JSON.stringify({ id })), [id], (tab) => tab.options.focus === id);
  }
}
