// When each job is due. A job waits for its finding's age, and for this server to have watched it for a grace period.
import type { JobRef, Reclaim } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import type { Ms } from '@/lib/model/objects/types';
import { gpusHeldBy } from '@/lib/model/pods';
import { idOf } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import type { Fleet } from '@/lib/fleet/fleet';
import { intentFor, isSameIntent, RECLAIMED_FINDINGS, type Intent } from './select';
import type { ReclaimSettings } from './settings';

export interface Entry {
  id: string;
  ref: JobRef;
  uid: string;
  intent: Intent;
  /** Since when this server has seen the intent without a break, on live data. */
  watchedSince: Ms;
  held?: { why: string; until: Ms };
}

export class Schedule {
  private readonly entries = new Map<string, Entry>();
  /** By row, what it shows. */
  private readonly shown = new Map<string, Reclaim>();
  private isLive = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly settings: ReclaimSettings,
  ) {
    fleet.addSignalSource((subject) => {
      const id = idOf(subject);
      const value = this.entries.get(id)?.uid === subject.job?.uid ? this.shown.get(id) : undefined;
      return value && { reclaim: { value, checkedAt: fleet.now(), freshUntil: Infinity } };
    });
    fleet.subscribe(({ judged }) => judged.forEach((id) => this.review(id)));
  }

  /** Stale data plans nothing, and the watching starts again afterwards. */
  setLive(isLive: boolean): void {
    if (isLive === this.isLive) return;
    this.isLive = isLive;
    for (const id of isLive ? this.fleet.rows.keys() : [...this.entries.keys()]) this.review(id);
  }

  /** The most overdue first. */
  due(): Entry[] {
    const now = this.fleet.now();
    const isDue = (entry: Entry): boolean => Math.max(this.dueAt(entry), entry.held?.until ?? 0) <= now;
    return [...this.entries.values()].filter(isDue).sort((a, b) => this.dueAt(a) - this.dueAt(b));
  }

  has(entry: Entry): boolean {
    return this.entries.get(entry.id) === entry;
  }

  hold(entry: Entry, why: string, until: Ms): void {
    entry.held = { why, until };
    if (this.has(entry)) this.show(entry.id, entry);
  }

  private dueAt({ intent, watchedSince }: Entry): Ms {
    return Math.max(intent.since + this.settings.afterMs, watchedSince + this.fleet.graceMs);
  }

  private review(id: string): void {
    const row = this.isLive ? this.fleet.rows.get(id) : undefined;
    const ref = row?.summary.findings.some(({ code }) => RECLAIMED_FINDINGS.has(code)) ? parseJobId(id) : undefined;
    const verdict = ref && this.fleet.verdictOf(ref);
    const intent = verdict && intentFor(verdict, this.settings);
    const uid = verdict?.subject.job?.uid;
    if (!ref || !intent || !uid) {
      if (this.entries.delete(id)) this.show(id, undefined);
      return;
    }
    const old = this.entries.get(id);
    const isSame = old?.uid === uid && isSameIntent(old.intent, intent);
    const entry = isSame ? Object.assign(old, { intent }) : { id, ref, uid, intent, watchedSince: this.fleet.now() };
    this.entries.set(id, entry);
    this.show(id, entry);
  }

  private show(id: string, entry: Entry | undefined): void {
    const reclaim: Reclaim | undefined = entry && {
      mode: this.settings.mode,
      action: entry.intent.action,
      at: iso(this.dueAt(entry)),
      pods: entry.intent.pods.length,
      gpus: gpusHeldBy(entry.intent.pods),
      heldBack: entry.held?.why || undefined,
    };
    if (JSON.stringify(reclaim) === JSON.stringify(this.shown.get(id))) return;
    if (reclaim) this.shown.set(id, reclaim);
    else this.shown.delete(id);
    this.fleet.judgeAgain(id);
  }
}
