// Follows the board, and says when an incident begins and when it ends. It says nothing of a job whose data is not live.
import * as z from 'zod';
import type { FindingSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import type { Batch } from '@/lib/fleet/board/board';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import type { Fleet } from '@/lib/fleet/fleet';
import { MAX_PODS } from '@/lib/fleet/samples/which-logs';
import type { Verdict } from '@/lib/judge/judge';
import { hasFailedPodsOnly } from '@/lib/judge/triage/groups';
import { findingToTell, hasFailedUnasked, hasFinished, mostUrgentFirst, patienceFor } from '@/lib/judge/triage/needs-person';
import type { Ms } from '@/lib/model/objects/types';
import { endsOf } from '@/lib/model/pods';
import { DAY, HOUR, iso, latest, SECOND } from '@/lib/model/time';
import { didFail } from '@/lib/model/workloads/shapes';
import { MultiMap } from '@/lib/util/multi-map';
import { Currency } from './currency';
import { endOf, type End } from './ending';
import { failedAt, Fault, faultOf, incidentId, type Voice } from './fault';
import type { Incident, News } from './incident';

/** The log sampler rests for up to 8 s after its first reading of a failure. */
const SECOND_READING_MS = 15 * SECOND;
/** One finding can follow another with a gap. */
const END_AFTER_MS = 2 * SECOND;
/** After the grace period, a new finding waits for the watches. */
const CONFIRMED_WITHIN_MS = 10 * SECOND;
/** A failure is news, and is remembered, for this long. A fault that cannot be seen is held for as long. */
const KEPT_MS = DAY;
const UNKNOWN: End = {
  how: 'unknown',
  description: 'Trainwatch has not seen it for a day, and does not know whether it has ended.',
};

/** A controller whose rules are not known may follow a failed pod with another. */
const RETRY_WITHIN_MS = 120_000;

export const TrackerState = z.object({ firstStartAt: z.number(), faults: z.array(Fault) });
export type TrackerState = z.infer<typeof TrackerState>;

/** A fault that is not told yet. */
interface Waiting {
  fault: Fault;
  since: Ms;
  waitMs: number;
  nodes: readonly string[];
}

interface Open {
  fault: Fault;
  hasSeenIt: boolean;
  unseenSince?: Ms;
  endedAt?: Ms;
}

const isWorse = (one: Incident, { finding }: Incident): boolean =>
  finding !== undefined && (!one.finding || mostUrgentFirst({ code: one.finding }, { code: finding }) < 0);

/** Pods that failed after the first reading of the logs may show the cause that it did not find. */
function lacksLateLogs({ diagnosis, reading, subject }: Verdict): boolean {
  const logs = reading?.context.signals?.logs?.value;
  if (diagnosis?.cause !== 'unknown' || !logs || logs.problem || logs.tails.length >= MAX_PODS) return false;
  const read = new Set(logs.tails.map(({ pod }) => pod.uid));
  return subject.pods.some(({ phase, uid }) => phase === 'Failed' && !read.has(uid));
}

/** A pod was created after the last one failed, so that failure did not stop the workload. */
function wentOn({ subject: { pods, events } }: Verdict): boolean {
  const lastFailedAt = latest(endsOf(pods.filter(didFail), events)) ?? Infinity;
  return pods.some((pod) => !didFail(pod) && (pod.createdAt ?? 0) >= lastFailedAt);
}

export class Tracker {
  /** `state` has changed. Whoever saves it clears this. */
  hasChanged = false;

  private readonly firstStartAt: Ms;
  private readonly currency: Currency;
  /** These are by the incident's id. */
  private readonly waiting = new Map<string, Waiting>();
  private readonly open = new Map<string, Open>();
  private readonly inDoubt = new Set<string>();
  private readonly idsByRow = new MultiMap<string>();
  private reviewedAllAt = 0;

  constructor(
    private readonly fleet: Fleet,
    private readonly voice: Voice,
    earlier: TrackerState | undefined,
  ) {
    this.currency = new Currency(fleet);
    // Kubernetes' timestamps are rounded down to seconds.
    this.firstStartAt = earlier?.firstStartAt ?? Date.parse(iso(fleet.now()));
    for (const fault of earlier?.faults ?? []) this.keep({ fault, hasSeenIt: false });
    const transitions = Array.from(fleet.rows, ([id, { summary }]) => ({ id, after: summary, gone: false }));
    this.notice({ transitions, isFirst: true });
  }

  get state(): TrackerState {
    return { firstStartAt: this.firstStartAt, faults: Array.from(this.open.values(), ({ fault }) => fault) };
  }

  /** The findings that have been told and have not ended. */
  get findings(): Incident[] {
    return this.state.faults.flatMap(({ incident }) => (incident.finding ? incident : []));
  }

  /** A job with a pod on that node is about to be told of. */
  expectsMoreOn(node: string): boolean {
    for (const { nodes } of this.waiting.values()) if (nodes.includes(node)) return true;
    return false;
  }

  notice({ transitions, isFirst }: Pick<Batch, 'transitions' | 'isFirst'>): void {
    if (isFirst) this.hasChanged = true;
    for (const { id, before, after } of transitions) {
      const row = after && this.fleet.rows.get(id);
      const finding = row && findingToTell(row.summary);
      const hasFailed = row && (hasFailedUnasked(row.summary) || hasFailedPodsOnly(row.summary));
      const present = row ? [...(hasFailed ? [undefined] : []), ...(finding ? [finding] : [])] : [];
      const presentIds = row ? present.map((one) => this.idOf(row, one)) : [];
      for (const known of [...this.idsByRow.get(id)]) {
        if (this.open.has(known)) this.doubt(known, row);
        else if (!presentIds.includes(known)) this.withdraw(known, row);
      }
      const wasLive = before !== undefined && before.state !== 'Unknown' && !hasFinished(before);
      if (row) for (const one of present) this.consider(row, one, wasLive);
    }
  }

  /** What has begun and ended since it was last asked. */
  takeNews(): News[] {
    const now = this.fleet.now();
    if (this.currency.update(now) || now - this.reviewedAllAt > HOUR) {
      this.reviewedAllAt = now;
      for (const id of this.open.keys()) this.inDoubt.add(id);
    }
    const news: News[] = [];
    for (const [id, { fault, since, waitMs }] of this.waiting) {
      if (now - Math.max(since, this.currency.liveSince(fault)) < waitMs) continue;
      this.waiting.delete(id);
      const job = fault.incident.finding ? undefined : this.fleet.rows.get(fault.rowId)?.summary;
      if (job && this.voice.isToldElsewhere?.(job)) fault.isToldElsewhere = true;
      else news.push(fault.incident);
      this.keep({ fault, hasSeenIt: true });
    }
    for (const id of this.inDoubt) news.push(...this.review(id, now));
    return news;
  }

  /** Orphans have no uid, and the id that stands in for it changes when a server gains or loses other clusters. */
  private idOf(row: BoardRow, finding: FindingSummary | undefined): string {
    const isSame = (id: string): boolean => {
      const incident = this.open.get(id)?.fault.incident;
      return incident !== undefined && incident.uid === undefined && incident.finding === finding?.code;
    };
    const told = row.uid === undefined && finding ? [...this.idsByRow.get(row.summary.id)].find(isSame) : undefined;
    return told ?? incidentId(row, finding);
  }

  private consider(row: BoardRow, finding: FindingSummary | undefined, wasLive: boolean): void {
    const { summary: job } = row;
    const id = this.idOf(row, finding);
    if (this.open.has(id)) return;
    const now = this.fleet.now();
    // What is over and costs nothing more is news only for a while. A job can come into view some time after it ended.
    const isOver = !finding || (hasFinished(job) && job.gpusWasted === 0);
    const at = isOver ? Date.parse(finding?.since ?? failedAt(job)) : Infinity;
    // What happened before our eyes is new, whatever the operator's clock says.
    const isOld = at < this.firstStartAt && !wasLive && !this.waiting.has(id);
    if (isOld || at < now - KEPT_MS) return;
    const ref = parseJobId(job.id);
    const verdict = ref && this.fleet.verdictOf(ref);
    const mayRetry = !finding && hasFailedPodsOnly(job);
    if (!verdict || (mayRetry && wentOn(verdict))) return;
    const fault = faultOf(row, verdict, finding, this.voice, now);
    fault.restsOn = fault.restsOn.filter((resource) => this.fleet.source.isListed(resource, job.namespace));
    const waitMs = Math.max(patienceFor(job), mayRetry ? RETRY_WITHIN_MS : 0, lacksLateLogs(verdict) ? SECOND_READING_MS : 0);
    this.waiting.set(id, { fault, since: this.waiting.get(id)?.since ?? now, waitMs, nodes: job.nodes ?? [] });
    this.idsByRow.add(job.id, id);
  }

  /** A failure is still told if its job is deleted at once, as by a TTL of 0. */
  private withdraw(id: string, row: BoardRow | undefined): void {
    const waiting = this.waiting.get(id);
    if (!waiting) return;
    const { incident, rowId } = waiting.fault;
    const isDeleted = row?.uid !== incident.uid || row?.summary.deletionAt !== undefined;
    if (!incident.finding && isDeleted) return void (waiting.waitMs = 0);
    this.waiting.delete(id);
    this.idsByRow.delete(rowId, id);
  }

  private doubt(id: string, row: BoardRow | undefined): void {
    const open = this.open.get(id);
    if (open) open.hasSeenIt ||= row?.summary.findings.some(({ code }) => code === open.fault.incident.finding) ?? false;
    this.inDoubt.add(id);
  }

  private keep(open: Open): void {
    const { incident, rowId } = open.fault;
    this.open.set(incident.id, open);
    this.idsByRow.add(rowId, incident.id);
    this.inDoubt.add(incident.id);
    this.hasChanged = true;
  }

  private forget({ incident, rowId }: Fault): [] {
    this.open.delete(incident.id);
    this.inDoubt.delete(incident.id);
    this.idsByRow.delete(rowId, incident.id);
    this.hasChanged = true;
    return [];
  }

  private review(id: string, now: Ms): News[] {
    const open = this.open.get(id);
    if (!open) return [];
    const { fault } = open;
    const { incident } = fault;
    const liveFor = now - this.currency.liveSince(fault);
    if (liveFor < 0) return [];
    const hasWaited = liveFor > this.fleet.graceMs + CONFIRMED_WITHIN_MS;
    if (!incident.finding && now - Date.parse(incident.since) > KEPT_MS) return this.forget(fault);
    let end = endOf(fault, this.fleet, { hasSeenIt: open.hasSeenIt, hasWaited });
    open.unseenSince = end === 'unseen' ? (open.unseenSince ?? now) : undefined;
    if (open.unseenSince !== undefined && now - open.unseenSince > KEPT_MS) end = UNKNOWN;
    if (end === 'holds') this.inDoubt.delete(id);
    if (end === 'holds' || end === 'unseen') {
      open.endedAt = undefined;
      return [];
    }
    open.endedAt ??= now;
    const others = [...this.idsByRow.get(fault.rowId)].filter((other) => other !== id);
    if (now - open.endedAt < END_AFTER_MS || others.some((other) => this.waiting.has(other))) return [];
    this.forget(fault);
    if (fault.isToldElsewhere) return [];
    // Every failed job is deleted some day, which mends nothing.
    if (!incident.finding && end.how === 'deleted') return [];
    const isReplaced = others.some((other) => this.tookOver(other, open));
    return [{ ...incident, ending: { ...end, ...(isReplaced && { how: 'replaced' }), at: iso(open.endedAt) } }];
  }

  /** Something worse in the same job was told just as this ended. */
  private tookOver(id: string, { fault: { incident }, endedAt = 0 }: Open): boolean {
    const other = this.open.get(id)?.fault;
    if (!other || other.incident.uid !== incident.uid) return false;
    return isWorse(other.incident, incident) && other.seenAt > endedAt - CONFIRMED_WITHIN_MS;
  }
}
