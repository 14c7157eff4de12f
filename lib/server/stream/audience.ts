// Viewers who are the same person and look at the same namespaces. Their events are made once.
import { withCaveats } from '../seen/caveats';
import type { Projections } from '../seen/projection';
import { UNUSED_MS } from '@/lib/access/review-memory';
import type { Viewer } from '@/lib/access/viewer';
import type { VisibleList } from '../seen/visible-list';
import { parseJobId } from '@/lib/api/paths';
import type { Sync } from '@/lib/api/stream';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import { changesFrame, frame, missedFrames, touchedFrame } from './frames';
import type { JobsEvent } from './jobs-event';
import type { Outlet } from './outlet';
import type { Readers } from './readers';

/** Reviews are answered in bursts, and one pass over the rows serves them all. */
const GATHER_MS = 20;
/** Rows that wait for a review longer than this are no longer called live. */
const MAX_WAIT_MS = 3000;
/** A viewer reads a job again when it is told of it, so each job is told at most this often. */
const TOUCHED_MS = 500;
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
  readonly outlets = new Set<Outlet>();

  private readonly list: VisibleList;
  /** Rows that the person sees, and whose detail may have changed since they were last told. */
  private readonly touched = new Set<string>();
  private readonly toldAt = new Map<string, number>();
  /** What the jobs in focus looked like when their viewers were last told. */
  private readonly details = new Map<string, Uint8Array>();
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

  add(outlet: Outlet): void {
    this.outlets.add(outlet);
    outlet.onDrain = () => this.catchUp(outlet);
    this.takeRights();
    this.catchUp(outlet);
  }

  /** Takes the ids of the rows that were judged again. */
  take(judged: readonly string[]): void {
    this.guarded(() => {
      const { updated, removed } = this.list.update(judged);
      for (const id of judged) if (this.list.rows.has(id)) this.touch(id);
      if (updated.length + removed.length > 0 && this.isComplete) this.sendChanges(updated, removed);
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
      if (touched.length > 0) this.broadcast(touchedFrame(touched), touched, ({ wishes }) => wishes.touched);
    });
  }

  /** `ids` are those of the jobs that the event is about. */
  broadcast(chunk: Uint8Array, ids: readonly string[] = [], isFor: (outlet: Outlet) => unknown = () => true): void {
    for (const outlet of this.outlets) if (isFor(outlet)) outlet.sendIfKeepingUp(chunk, ids);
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
      for (const outlet of this.outlets) outlet.close();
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
    if (!this.isComplete) for (const outlet of this.outlets) outlet.needsEverything = true;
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
    for (const outlet of this.outlets) this.catchUp(outlet);
  }

  /** Sends an outlet the rows and the sync that it lacks, if it has room. */
  private catchUp(outlet: Outlet): void {
    const { needsEverything, missed, syncJson, wishes } = outlet;
    const { rows } = this.list;
    const json = this.sent?.json;
    if (json === undefined || !outlet.hasRoom) return;
    outlet.needsEverything = false;
    outlet.missed = undefined;
    outlet.syncJson = json;
    // Every row, sent to each viewer that is only a little behind, would put a busy server further behind.
    if (needsEverything || (missed && missed.size > rows.size / 2))
      return outlet.send(...this.shared.jobsEvent.partsOf(this.isComplete ? [...rows.values()] : [], json));
    // The rows go first, as the sync may call them live.
    if (missed) outlet.send(missedFrames([...missed], rows, wishes));
    if (json !== syncJson) outlet.send(frame('sync', json));
  }

  private sendChanges(updated: readonly BoardRow[], removed: readonly string[]): void {
    const changes = changesFrame(updated, removed);
    const ids = [...updated.map(({ summary }) => summary.id), ...removed];
    for (const id of ids) this.touch(id);
    // Each write is compressed and flushed on its own, so one that can go with the changes does.
    const touched = this.takeTouched();
    const both = touched.length > 0 ? Buffer.concat([changes, touchedFrame(touched)]) : changes;
    this.broadcast(changes, ids, ({ wishes }) => !wishes.touched);
    this.broadcast(both, [...ids, ...touched], ({ wishes }) => wishes.touched);
  }

  private touch(id: string): void {
    if (this.isComplete) this.touched.add(id);
  }

  /** The jobs that may be named in a `touched` event now, if someone wants one. */
  private takeTouched(): string[] {
    const now = performance.now();
    for (const [id, at] of this.toldAt) if (now - at >= TOUCHED_MS) this.toldAt.delete(id);
    const ids = [...this.touched].filter((id) => !this.toldAt.has(id));
    const wishes = [...this.outlets].map((outlet) => outlet.wishes);
    const inFocus = new Set(wishes.flatMap(({ focus }) => focus ?? []));
    for (const id of this.details.keys()) if (!inFocus.has(id)) this.details.delete(id);
    for (const id of ids) {
      this.touched.delete(id);
      this.toldAt.set(id, now);
    }
    for (const id of inFocus) if (ids.includes(id) || ids.includes(`${id}/orphans`)) void this.tellFocus(id);
    return wishes.some(({ touched }) => touched) ? ids : [];
  }

  /** Only a change that this person can see is told. */
  private async tellFocus(id: string): Promise<void> {
    // A job's id also stands for its orphans, while there is no such job.
    const ref = (this.list.rows.has(id) || this.list.rows.has(`${id}/orphans`)) && parseJobId(id);
    const none = new Uint8Array();
    const detail = ref ? await this.shared.projections.detailJson(this.viewer, ref).catch(() => none) : none;
    const told = this.details.get(id);
    this.details.set(id, detail);
    if (told && Buffer.compare(told, detail) === 0) return;
    this.broadcast(frame('job', JSON.stringify({ id })), [id], (outlet) => outlet.wishes.focus === id);
  }
}
