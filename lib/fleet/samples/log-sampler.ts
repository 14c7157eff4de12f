// Reads the logs of all jobs under one budget, however many people are looking.
import type { JobSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import type { LogTarget } from '@/lib/model/samples';
import type { Verdict } from '@/lib/judge/judge';
import { isLive } from '@/lib/model/job';
import type { Ms } from '@/lib/model/objects/types';
import { idOf } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Batch, Board } from '../board/board';
import { FOLLOW_EVERY, JobSampler, NOT_READ, type Surroundings } from './job-sampler';
import type { ReadLog } from '@/lib/sources/logs/read-log';

/** A failure older than this has low priority, for example after a restart of the server. */
const NEWS_FOR = 15 * MINUTE;
/** Old failures get one request in this many, so that they cannot keep the running jobs waiting. */
const OLD_FAILURES_SHARE = 4;
/** The history mostly wants the logs of a new failure, and is given those as they are read for its diagnosis. */
const BORROWERS_SHARE_IN_TROUBLE = 10;
/** What their logs showed stays in memory. Beyond this many, an old failure is read only when someone opens it. */
const MAX_OLD_FAILURES = 500;
/** A job may turn out to have nothing to read. Finding that out means judging it. */
const MAX_JUDGED_AT_ONCE = 20;
const FRESH_FOR_ROUNDS = 3;
/** The order in the queue. Trouble is a new failure or a long pause. */
const PLACES = { openTrouble: 0, trouble: 1, openProgress: 2, oldFailureInTurn: 3, progress: 4, oldFailure: 5 };

export interface SamplerOptions {
  readLog: ReadLog;
  requestsPerSecond: number;
  /** Whether someone has the job's own view open. */
  isOpen(id: string): boolean;
}

interface Entry {
  id: string;
  uid?: string;
  sampler: JobSampler;
  /** Infinity if it has not failed. */
  failedAt: Ms;
}

export function needsOf({ state, replicas, diagnosis }: JobSummary): { isRunning: boolean; hasFailed: boolean } {
  return {
    isRunning: isLive(state) && replicas.some(({ phases }) => phases.Running),
    hasFailed: diagnosis !== undefined,
  };
}

export class LogSampler {
  /** Gets the end of each log that has been read. `isWhole`: it does not continue an earlier read. */
  onTail: (target: LogTarget, text: string, isWhole: boolean) => void = () => {};

  private readonly entries = new Map<string, Entry>();
  private readonly surroundings: Surroundings;
  private readonly timer: NodeJS.Timeout;
  private readonly unsubscribe: () => void;
  private readonly borrowers: (() => void)[] = [];
  private turn = 0;

  constructor(
    private readonly board: Board,
    private readonly options: SamplerOptions,
  ) {
    const { readLog, requestsPerSecond } = options;
    const roundMs = (): number => Math.max(FOLLOW_EVERY, (this.entries.size * SECOND) / requestsPerSecond);
    const readAndShare: ReadLog = async (target, range) => {
      const reply = await readLog(target, range);
      if (!reply.isCut) this.onTail(target, reply.text, range.since === undefined);
      return reply;
    };
    this.surroundings = { readLog: readAndShare, now: () => board.source.now(), freshForMs: () => FRESH_FOR_ROUNDS * roundMs() };
    board.addSignalSource((subject) => {
      const entry = this.entries.get(idOf(subject));
      return { logs: entry && entry.uid === subject.job?.uid ? entry.sampler.signal() : NOT_READ };
    });
    this.unsubscribe = board.subscribe((batch) => this.notice(batch));
    this.timer = setInterval(() => this.spendOne(), SECOND / requestsPerSecond).unref();
  }

  stop(): void {
    clearInterval(this.timer);
    this.unsubscribe();
  }

  /** Resolves when the budget has room for one request that someone else makes. They get every second turn at most. */
  borrowTurn(): Promise<void> {
    return new Promise((resolve) => this.borrowers.push(resolve));
  }

  private notice({ judged }: Batch): void {
    for (const id of judged) {
      const row = this.board.rows.get(id);
      const needs = row && needsOf(row.summary);
      const old = this.entries.get(id);
      if (!row || !needs || !(needs.isRunning || needs.hasFailed)) {
        // What its logs showed belongs to a run that is over.
        if (this.entries.delete(id)) this.board.judgeAgain(id);
        continue;
      }
      const entry = old && old.uid === row.uid ? old : this.entryFor(id, row.uid);
      this.entries.set(id, entry);
      const { state, stateSince } = row.summary;
      entry.failedAt = (!isLive(state) && Date.parse(stateSince ?? '')) || Infinity;
      entry.sampler.notice(needs);
    }
  }

  private entryFor(id: string, uid: string | undefined): Entry {
    const verdict = (): Verdict | undefined => {
      const ref = parseJobId(id);
      return ref && this.board.verdictOf(ref);
    };
    return { id, uid, failedAt: Infinity, sampler: new JobSampler(this.surroundings, verdict, () => this.board.judgeAgain(id)) };
  }

  private placeOf({ id, sampler }: Entry, isOld: boolean): number {
    const isOpen = this.options.isOpen(id);
    if (!sampler.wantsTails) return isOpen ? PLACES.openProgress : PLACES.progress;
    if (isOpen || !isOld) return isOpen ? PLACES.openTrouble : PLACES.trouble;
    return this.turn % OLD_FAILURES_SHARE === 0 ? PLACES.oldFailureInTurn : PLACES.oldFailure;
  }

  /** Within one place, the job that has waited longest goes first, and the newest of the old failures. */
  private next(now: Ms): JobSampler | undefined {
    let best: { sampler: JobSampler; rank: number; order: Ms } | undefined;
    const entries = [...this.entries.values()];
    const isFull = entries.filter(({ sampler }) => sampler.hasTails).length >= MAX_OLD_FAILURES;
    for (const entry of entries) {
      const { id, sampler, failedAt } = entry;
      if (sampler.dueAt > now) continue;
      const isOld = now - failedAt > NEWS_FOR;
      if (isOld && isFull && !sampler.hasTails && !this.options.isOpen(id)) continue;
      const rank = this.placeOf(entry, isOld);
      const order = isOld ? -failedAt : sampler.dueAt;
      if (!best || rank < best.rank || (rank === best.rank && order < best.order)) best = { sampler, rank, order };
    }
    return best?.sampler;
  }

  private hasTrouble(): boolean {
    const now = this.surroundings.now();
    return [...this.entries.values()].some(
      ({ sampler, failedAt }) => sampler.wantsTails && sampler.dueAt <= now && now - failedAt <= NEWS_FOR,
    );
  }

  private spendOne(): void {
    this.turn += 1;
    const isLent = this.borrowers.length > 0 && this.turn % (this.hasTrouble() ? BORROWERS_SHARE_IN_TROUBLE : 2) === 1;
    const borrower = isLent ? this.borrowers.shift() : undefined;
    if (borrower) return borrower();
    for (let tries = 0; tries < MAX_JUDGED_AT_ONCE; tries++) {
      const sampler = this.next(this.surroundings.now());
      if (!sampler || sampler.take()) return;
    }
  }
}
