// Holds what the logs of all jobs showed, and gives each job its place in the log reader's queue.
import { parseJobId } from '@/lib/api/paths';
import { hasFailure } from '@/lib/judge/diagnosis/diagnose';
import type { JobLogs } from '@/lib/judge/diagnosis/samples';
import type { Verdict } from '@/lib/judge/judge';
import { isLive } from '@/lib/model/job';
import type { Ms } from '@/lib/model/objects/types';
import { gpusHeldBy } from '@/lib/model/pods';
import type { LogTarget } from '@/lib/model/samples';
import { idOf, type Subject } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { LogReader, ReadTail, TakeTurn } from '@/lib/sources/logs/log-reader';
import type { Priority } from '@/lib/sources/logs/queue';
import type { Batch } from '../board/board';
import type { Fleet } from '../fleet';
import { JobSampler, NOT_READ, PROGRESS_EVERY, type Condition } from './job-sampler';
import { MAX_PODS } from './which-logs';

/** With a limit on time, one large job must not take all of it. */
export const PODS_IN_A_HURRY = 12;
/** A failure older than this has low priority, for example after a restart of the server. */
const NEWS_FOR = 15 * MINUTE;
/** What their logs showed stays in memory. Beyond this many, an old failure is read only when someone opens it. */
const MAX_OLD_FAILURES = 500;
const FRESH_FOR_ROUNDS = 3;

/** Gets the end of each log that has been read. `isWhole`: it does not continue an earlier read. */
export type LogListener = (target: LogTarget, text: string, isWhole: boolean) => void;

export interface LogsRead {
  logs: Map<Subject, JobLogs>;
  /** The time was up before these were read, or while they were. */
  unreached: Set<Subject>;
}

type Reads = 'tails' | 'progress';

interface Job extends Condition {
  id: string;
  subject: Subject;
  sampler: JobSampler;
  /** Those that it holds, or if it does not run, those of its pods. */
  gpus: number;
  /** Each has its own place in the queue. */
  turns: Record<Reads, TakeTurn>;
  /** Undefined while it is live. */
  endedAt?: Ms;
  hasHadTurn?: boolean;
}

function conditionOf({ reading, subject, findings }: Verdict): Condition {
  if (!reading) return { isRunning: false, hasFailed: false };
  const isRunning = isLive(reading.model.state) && subject.pods.some(({ phase }) => phase === 'Running');
  return { isRunning, hasFailed: hasFailure(reading, findings) };
}

export class LogSampler {
  readonly listeners = new Set<LogListener>();
  private readonly jobs = new Map<string, Job>();
  private readonly oldFailures = new Set<string>();
  private open = new Set<string>();
  /** Without it, logs are read only by `readOnce`. */
  private following?: { timer: NodeJS.Timeout; unsubscribe(): void };
  private onIdle?: (job: Job) => void;

  constructor(
    private readonly fleet: Fleet,
    private readonly reader: LogReader,
  ) {
    fleet.addSignalSource((subject) => {
      const job = this.jobs.get(idOf(subject));
      if (job && job.subject.job?.uid === subject.job?.uid) return { logs: job.sampler.signal() };
      return this.following && { logs: NOT_READ };
    });
  }

  /** Keeps reading the logs of every job. Those that someone has open go first. */
  follow(openJobs: () => Iterable<string>): void {
    const noticeOpen = (): void => {
      const before = this.open;
      this.open = new Set(openJobs());
      for (const id of [...before, ...this.open]) this.enqueue(this.jobs.get(id));
    };
    noticeOpen();
    const timer = setInterval(noticeOpen, SECOND).unref();
    this.following = { timer, unsubscribe: this.fleet.subscribe((batch) => this.notice(batch)) };
  }

  /** Reads what these jobs need now. Running jobs go first, as only a log shows that one is wrong. Then the largest do. */
  async readOnce(subjects: readonly Subject[], limitMs?: number): Promise<LogsRead> {
    const jobs = subjects
      .map((subject) => this.fleet.judge(subject))
      .flatMap((verdict) => this.jobFor(verdict, limitMs === undefined ? MAX_PODS : PODS_IN_A_HURRY) ?? [])
      .sort((a, b) => b.gpus - a.gpus || b.subject.pods.length - a.subject.pods.length);
    for (const job of jobs) job.sampler.readAgain(job);
    const busy = new Set(jobs);
    await new Promise<void>((resolve) => {
      if (jobs.length === 0) resolve();
      if (limitMs !== undefined) setTimeout(resolve, limitMs).unref();
      this.onIdle = (job) => busy.delete(job) && busy.size === 0 && resolve();
      for (const job of jobs) this.enqueue(job);
    });
    const unreached = new Set([...busy].map(({ subject }) => subject).filter(({ pods }) => pods.length > 0));
    for (const job of busy) this.stopReading(job);
    return { logs: new Map(jobs.map(({ subject, sampler }) => [subject, sampler.signal().value])), unreached };
  }

  stop(): void {
    clearInterval(this.following?.timer);
    this.following?.unsubscribe();
    for (const job of this.jobs.values()) this.stopReading(job);
  }

  private notice({ judged, verdicts, isFirst }: Batch): void {
    for (const id of judged) {
      const verdict = verdicts.get(id);
      const job = verdict && this.jobFor(verdict, MAX_PODS);
      if (!job) this.forget(id);
      job?.sampler.notice(job, verdict?.reading);
      if (!isFirst) this.enqueue(job);
    }
    if (!isFirst || !this.fleet.isReady) return;
    const newestFirst = [...this.jobs.values()].sort((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0));
    for (const job of newestFirst) this.enqueue(job);
  }

  /** Undefined for one whose logs can show nothing of interest. */
  private jobFor(verdict: Verdict, mostPods: number): Job | undefined {
    const { subject, reading, diagnosis } = verdict;
    const condition = conditionOf(verdict);
    if (!reading || !(condition.isRunning || diagnosis)) return undefined;
    const id = idOf(subject);
    if (this.jobs.get(id)?.subject.job?.uid !== subject.job?.uid) this.forget(id);
    const job = this.jobs.get(id) ?? this.newJob(id, subject, mostPods);
    this.jobs.set(id, job);
    const { state, stateSince } = reading.model;
    const gpus = condition.isRunning ? gpusHeldBy(subject.pods) : subject.pods.reduce((sum, pod) => sum + pod.gpus, 0);
    return Object.assign(job, condition, { subject, gpus, endedAt: isLive(state) ? undefined : stateSince });
  }

  private newJob(id: string, subject: Subject, mostPods: number): Job {
    const { fleet, reader } = this;
    const isOnce = !this.following;
    const roundMs = (): number => Math.max(PROGRESS_EVERY, (this.jobs.size * SECOND) / reader.requestsPerSecond);
    const sampler = new JobSampler({
      isOnce,
      mostPods,
      now: () => fleet.source.now(),
      freshForMs: () => (isOnce ? Infinity : FRESH_FOR_ROUNDS * roundMs()),
      isOnLostNode: (pod) => reader.isOnLostNode(pod),
      isCurrent: (pod) => fleet.store.graph.get(pod.uid)?.resourceVersion === pod.resourceVersion,
      verdict: () => this.verdictOf(job),
      onChange: (hasNews) => {
        if (hasNews) fleet.judgeAgain(id);
        this.enqueue(job);
      },
    });
    const turnFor =
      (reads: Reads): TakeTurn =>
      (read) => {
        job.hasHadTurn = true;
        void (reads === 'tails' ? sampler.readTail(this.shared(read)) : sampler.readProgress(this.shared(read)));
        return this.priorityOf(job, reads);
      };
    const turns = { tails: turnFor('tails'), progress: turnFor('progress') };
    const job: Job = { id, subject, sampler, turns, gpus: 0, isRunning: false, hasFailed: false };
    return job;
  }

  private verdictOf({ id, subject }: Job): Verdict | undefined {
    const ref = this.following && parseJobId(id);
    const current = ref ? this.fleet.subjectOf(ref) : subject;
    return current && current.job?.uid === subject.job?.uid ? this.fleet.judge(current) : undefined;
  }

  private shared(read: ReadTail): ReadTail {
    return async (request) => {
      const tail = await read(request);
      for (const listener of this.listeners) listener(request.target, tail.text, request.range.since === undefined);
      return tail;
    };
  }

  /** What its logs showed belongs to a run that is over. */
  private forget(id: string): void {
    const job = this.jobs.get(id);
    if (!job) return;
    this.stopReading(job);
    this.jobs.delete(id);
    this.oldFailures.delete(id);
    this.fleet.judgeAgain(id);
  }

  private stopReading({ sampler, turns }: Job): void {
    sampler.stop();
    for (const take of Object.values(turns)) this.reader.setPriority(take, undefined);
  }

  private enqueue(job: Job | undefined): void {
    if (!job) return;
    for (const reads of ['tails', 'progress'] as const)
      this.reader.setPriority(job.turns[reads], this.priorityOf(job, reads), job.gpus);
  }

  private priorityOf(job: Job, reads: Reads): Priority | undefined {
    const { id, sampler, subject, isRunning, endedAt = Infinity } = job;
    const need = reads === 'tails' ? sampler.tailNeed : sampler.progressNeed;
    if (sampler.isIdle) this.onIdle?.(job);
    if (!need) return undefined;
    if (!this.following) return isRunning ? (job.hasHadTurn ? 'begun' : 'awaited') : need;
    if (this.open.has(id)) return 'awaited';
    if (this.fleet.source.now() - endedAt <= NEWS_FOR) return need;
    if (subject.pods.length > 0 && !sampler.hasTails && !this.oldFailures.has(id)) {
      if (this.oldFailures.size >= MAX_OLD_FAILURES) return undefined;
      this.oldFailures.add(id);
    }
    return need === 'likeliestPod' ? 'oldLikeliestPod' : 'oldOtherPods';
  }
}
