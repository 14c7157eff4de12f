// Viewers who are the same person and look at the same clusters and namespaces. Their events are made once.
import type { Viewer } from '@/lib/access/viewer';
import { idAt } from '@/lib/api/clusters';
import { deltaBetween } from '@/lib/api/delta';
import type { JobDetail } from '@/lib/api/jobs';
import { parseJobId, splitId } from '@/lib/api/paths';
import { groupBy } from '@/lib/util/collections';
import { CombinedList, hasStaleRows, rowsOf } from '../seen/combined-list';
import { syncOf } from '../seen/jobs-reply';
import { AudiencePart } from './audience-part';
import type { Feed } from './feed';
import { changesFrame, frame, missedFrames, TOUCHED_MS, touchedFrame } from './frames';
import type { JobsEvent } from './jobs-event';
import type { Tab } from './tab';

/** Reviews are answered in bursts, and one pass over the rows serves them all. */
const GATHER_MS = 20;
/** The first rows wait this long for the other clusters' reviews, so that a list does not come in pieces. */
const FIRST_ROWS_WAIT_MS = 400;

export type Part = AudiencePart<Audience>;

/** What all audiences share. */
export interface Shared {
  jobsEvent: JobsEvent;
  onFailure(error: unknown): void;
}

export class Audience {
  readonly tabs = new Set<Tab>();

  private readonly parts: Part[];
  private readonly list: CombinedList;
  /** Rows that the person sees, and whose detail may have changed since they were last told. */
  private readonly touched = new Set<string>();
  private readonly toldAt = new Map<string, number>();
  /** What the jobs in focus looked like when their viewers were last told. */
  private readonly details = new Map<string, JobDetail | undefined>();
  private readonly openedAt = performance.now();
  /** Undefined until the first rows may be sent. */
  private syncJson?: string;
  private gathering?: NodeJS.Timeout;

  constructor(
    private readonly shared: Shared,
    asked: readonly { feed: Feed<Part>; viewer: Viewer }[],
    namespaces: readonly string[],
  ) {
    const onRights = (): void => void (this.gathering ??= setTimeout(() => this.takeRights(), GATHER_MS));
    this.parts = asked.map(({ feed, viewer }) => new AudiencePart<Audience>(this, feed, viewer, namespaces, onRights));
    this.list = new CombinedList(this.parts);
  }

  add(tab: Tab): void {
    this.tabs.add(tab);
    tab.connection.onDrain = () => this.catchUp(tab);
    this.takeRights();
    this.catchUp(tab);
  }

  /** Takes the ids of the rows that were judged again, in each cluster. */
  take(shares: readonly (readonly [Part, readonly string[]])[]): void {
    this.guarded(() => {
      const shrunk = shares.filter(([part, judged]) => this.update(part, judged)).map(([part]) => part);
      // A failed review may have cost a row, which must not look like a deleted job.
      this.send(shrunk);
    });
  }

  /** Call it a few times a second. */
  check(): void {
    this.guarded(() => {
      const shrunk = this.parts.filter((part) => part.outdateWhatIsDue() && this.update(part, []));
      this.send(this.parts.filter((part) => part.isSyncInDoubt || shrunk.includes(part)));
      const touched = this.touched.size > 0 ? this.takeTouched() : [];
      if (touched.length > 0) this.broadcast(touchedFrame(touched), touched, ({ options }) => options.touched);
    });
  }

  close(): void {
    clearTimeout(this.gathering);
    for (const part of this.parts) part.close();
  }

  /** `ids` are those of the jobs that the event is about. */
  private broadcast(chunk: Uint8Array, ids: readonly string[], isFor: (tab: Tab) => unknown): void {
    for (const tab of this.tabs) if (isFor(tab)) tab.sendIfKeepingUp(chunk, ids);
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

  private takeRights(): void {
    clearTimeout(this.gathering);
    this.gathering = undefined;
    this.guarded(() => {
      for (const part of this.parts) this.update(part, []);
      this.send(this.parts);
    });
  }

  /** Says whether a row has gone. */
  private update(part: Part, judged: readonly string[]): boolean {
    const changes = part.list.update(judged);
    if (!part.isComplete) return false;
    this.list.note(part, changes);
    for (const id of judged) if (part.rows.has(id)) this.touched.add(idAt(part.place, id));
    return changes.removed.length > 0;
  }

  /** Says whether it has changed. */
  private updateSync(part: Part): boolean {
    const [{ sync, isComplete }, wasStale] = [part, hasStaleRows(part)];
    part.updateSync();
    const isNew = part.isComplete && !isComplete;
    if (isNew) for (const tab of this.tabs) tab.needsEverything = true;
    if (part.place.isOneOfSeveral && (isNew || hasStaleRows(part) !== wasStale)) this.list.noteAll(part);
    // Other notes mean other rights, which the detail of any job may show.
    if (part.sync !== sync && sync?.state === 'live' && part.sync?.state === 'live')
      for (const { id } of part.rows.values()) this.touched.add(id);
    return isNew || part.sync !== sync;
  }

  /** Sends the rows that have changed, and then the sync if it has changed in one of these parts. */
  private send(inDoubt: readonly Part[]): void {
    const { parts } = this;
    const hasNews = inDoubt.filter((part) => this.updateSync(part)).length > 0;
    this.sendChanges();
    if (this.syncJson === undefined) {
      const waiting = parts.filter(({ sync }) => !sync).length;
      if (waiting === parts.length || (waiting > 0 && performance.now() - this.openedAt < FIRST_ROWS_WAIT_MS)) return;
    } else if (!hasNews) return;
    this.syncJson = JSON.stringify(syncOf(parts));
    for (const tab of this.tabs) this.catchUp(tab);
  }

  /** Sends a tab the rows and the sync that it lacks, if it has room. */
  private catchUp(tab: Tab): void {
    const { needsEverything, missed, syncJson, options } = tab;
    const { list, syncJson: json } = this;
    if (json === undefined || !tab.connection.hasRoom) return;
    const { replay } = tab;
    tab.needsEverything = false;
    tab.missed = undefined;
    tab.syncJson = json;
    // Every row, sent to each viewer that is only a little behind, would put a busy server further behind.
    if (needsEverything || (missed && !replay && missed.ids.size > list.size / 2))
      return tab.connection.send(...this.shared.jobsEvent.partsOf(rowsOf(this.parts), json));
    // The rows go first, as the sync may call them live.
    if (missed) tab.connection.send(replay ?? missedFrames([...missed.ids], (id) => list.rowOf(id), options));
    if (json !== syncJson) tab.connection.send(frame('sync', json));
  }

  private sendChanges(): void {
    const { updated, removed: gone } = this.list.takeChanges();
    const listening = [...this.tabs].filter(({ needsEverything }) => !needsEverything);
    if (updated.length + gone.length === 0 || listening.length === 0) return;
    const removed = gone.map(({ id }) => id);
    const changed = [...updated.map(([{ id }]) => id), ...removed];
    for (const id of changed) this.touched.add(id);
    // Each write is compressed and flushed on its own, so one that can go with the changes does.
    const touched = this.takeTouched();
    for (const tabs of groupBy(listening, ({ options }) => `${options.touched} ${options.deltas}`).values()) {
      const options = tabs[0]?.options;
      const named = options?.touched ? touched : [];
      const chunk = Buffer.concat([changesFrame(updated, removed, options), ...(named.length > 0 ? [touchedFrame(named)] : [])]);
      const ids = [...changed, ...named];
      for (const tab of tabs) tab.sendIfKeepingUp(chunk, ids);
    }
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
    const own = splitId(id).id;
    const part = this.parts.find(({ place }) => idAt(place, own) === id);
    // A job's id also stands for its orphans, while there is no such job.
    const ref = (part?.rows.has(own) || part?.rows.has(`${own}/orphans`)) && parseJobId(own);
    const detail = ref ? await part?.feed.cluster.projections.detail(part.viewer, ref).catch(() => undefined) : undefined;
    const isNews = !this.details.has(id) || deltaBetween(this.details.get(id), detail);
    this.details.set(id, detail);
    if (!isNews) return;
    this.broadcast(frame('job', JSON.stringify({ id })), [id], (tab) => tab.options.focus === id);
  }
}
