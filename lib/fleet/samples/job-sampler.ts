// Decides which of one job's logs to read and when, and holds what they showed.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { isTraining, leadingLog } from '@/lib/judge/diagnosis/live-logs';
import { patternOf } from '@/lib/judge/diagnosis/log/user-pattern';
import { activeMembersOf } from '@/lib/judge/diagnosis/members';
import { repeatedWaitIn } from '@/lib/judge/diagnosis/notices/not-started';
import { pauseOf } from '@/lib/judge/diagnosis/pause';
import type { JobLogs, PodLog } from '@/lib/judge/diagnosis/samples';
import type { Verdict } from '@/lib/judge/judge';
import type { SampledReading } from '@/lib/judge/reading';
import type { Signal } from '@/lib/judge/signals';
import type { KubeObject, Ms } from '@/lib/model/objects/types';
import { restartedAtOf } from '@/lib/model/restart';
import type { LogTarget } from '@/lib/model/samples';
import { latest, MINUTE, SECOND } from '@/lib/model/time';
import type { ReadTail, TailRequest } from '@/lib/sources/logs/log-reader';
import { backoffMs } from '@/lib/util/backoff';
import { messageOf } from '@/lib/util/errors';
import { digest } from './digests';
import { ProgressReader, runOf } from './progress-reader';
import { StallAlarm } from './stall-alarm';
import { ON_LOST_NODE, TailReading, type Pods } from './tail-reading';
import { tailsToRead } from './which-logs';

export const PROGRESS_EVERY = MINUTE;
/** The person who restarted a job waits to see its first step. */
const AFTER_RESTART = { every: 10 * SECOND, within: 5 * MINUTE };
/** Pods go on failing after the first, and a job that crash-loops never stops. */
const BETWEEN_READINGS = { firstMs: 8 * SECOND, maxMs: 10 * MINUTE };
/** For a job whose usual pauses are long, and so would have all its logs read in each. */
const BETWEEN_EARLY_READINGS = 60 * MINUTE;
const MAX_TRIES = 3;

export const NOT_READ: Signal<JobLogs> = {
  value: { followed: [], tails: [], isPending: true, problem: 'Its logs have not been read yet.' },
  checkedAt: 0,
  freshUntil: 0,
};

/** What the next end of a log is wanted for. */
export type TailNeed = 'likeliestPod' | 'otherPods' | 'pause';

export interface Condition {
  isRunning: boolean;
  hasFailed: boolean;
}

export interface Surroundings extends Pods {
  now(): Ms;
  /** How long a read stays fresh. */
  freshForMs(): number;
  /** Read what is needed now, and nothing again until asked. */
  isOnce: boolean;
  /** In one reading of the tails. */
  mostPods: number;
  verdict(): Verdict | undefined;
  /** Its needs may have changed, and with `hasNews` its signal too. */
  onChange(hasNews: boolean): void;
}

/** It changes when there is more to read. */
function stateOf(target: LogTarget): string {
  const container = target.pod.containers.find(({ name }) => name === target.container);
  return `${target.pod.uid}/${target.container}/${(container?.exit ?? container?.previousExit)?.at}`;
}

const problemOf = ({ pod }: LogTarget, cause: string): string =>
  `The log of ${pod.name} could not be read: ${cause.replace(/\.$/, '')}.`;

export class JobSampler {
  private condition: Condition = { isRunning: false, hasFailed: false };

  private progress = new ProgressReader();
  private progressIs: 'due' | 'beingRead' | 'fresh' = 'due';
  private progressTimer?: NodeJS.Timeout;
  private progressProblem?: string;
  private checkedAt?: Ms;
  /** The next read will tell whether its pause is a stall. */
  private isStallDue = false;
  private readonly stallAlarm = new StallAlarm(() => {
    this.isStallDue = true;
    this.surroundings.onChange(false);
  });

  private tailReading?: TailReading;
  private tails: PodLog[] = [];
  private tailsAt?: Ms;
  private tailProblem?: string;
  /** The job has been judged since it was last seen whether its failure has left something to read. */
  private needsReview = false;
  private isFailureRead = false;
  /** Set while it rests between two readings. */
  private restTimer?: NodeJS.Timeout;
  private readings = 0;
  private lastPauseReadAt: Ms = 0;
  private tries?: Map<string, number>;

  private patternSource?: string;
  private custom: ReturnType<typeof patternOf> = {};

  constructor(private readonly surroundings: Surroundings) {}

  get progressNeed(): 'pause' | 'progress' | undefined {
    if (!this.condition.isRunning || this.progressIs === 'beingRead') return undefined;
    if (this.isStallDue) return 'pause';
    return this.progressIs === 'due' ? 'progress' : undefined;
  }

  get tailNeed(): TailNeed | undefined {
    const reading = this.tailReading;
    if (reading?.hasRequests && reading.purpose === 'pause') return 'pause';
    if (reading?.hasRequests) return reading.lacksFirstLog && !this.isFailureRead ? 'likeliestPod' : 'otherPods';
    if (reading || !this.needsReview) return undefined;
    if (!this.isFailureRead) return 'likeliestPod';
    return this.restTimer ? undefined : 'otherPods';
  }

  get isIdle(): boolean {
    return !this.progressNeed && !this.tailNeed && !this.tailReading && this.progressIs !== 'beingRead';
  }

  get hasTails(): boolean {
    return this.tails.length > 0;
  }

  /** Call it whenever the job has been judged. */
  notice(condition: Condition, reading?: SampledReading): void {
    const { isRunning, hasFailed } = (this.condition = condition);
    if (!isRunning) this.progressProblem = undefined;
    this.needsReview = hasFailed;
    this.isFailureRead &&= hasFailed;
    if (hasFailed && this.tailReading?.purpose === 'pause') this.tailReading = undefined;
    this.stallAlarm.set(isRunning && !this.tailReading ? reading : undefined, this.surroundings.now());
  }

  /** For one that reads only when it is asked. */
  readAgain(condition: Condition): void {
    this.progressIs = 'due';
    this.tries = undefined;
    this.notice(condition);
  }

  stop(): void {
    this.stallAlarm.stop();
    clearTimeout(this.progressTimer);
    clearTimeout(this.restTimer);
    this.tailReading = undefined;
    this.needsReview = false;
    this.condition = { isRunning: false, hasFailed: false };
  }

  signal(): Signal<JobLogs> {
    const { checkedAt = 0, tails, tailsAt, progressProblem, isFailureRead, surroundings } = this;
    const isUnread = !checkedAt && tails.length === 0 && !isFailureRead && !surroundings.isOnce;
    const problem = progressProblem ?? this.tailProblem ?? (isUnread ? NOT_READ.value.problem : undefined);
    const { patternProblem } = this.custom;
    const value = { followed: this.progress.logs, tails, tailsAt, isPending: !isFailureRead, problem, patternProblem };
    return { value, checkedAt, freshUntil: progressProblem || !checkedAt ? 0 : checkedAt + surroundings.freshForMs() };
  }

  /** Makes one request at most. */
  async readProgress(read: ReadTail): Promise<void> {
    const { now, isOnce, isOnLostNode, onChange } = this.surroundings;
    const reading = this.verdict()?.reading;
    const choice = reading && isTraining(reading) ? this.progress.choose(activeMembersOf(reading)) : undefined;
    clearTimeout(this.progressTimer);
    const restartedAt = (reading && restartedAtOf(reading)) ?? -Infinity;
    const isAwaited = Math.abs(now() - restartedAt) < AFTER_RESTART.within && !this.progress.hasSteps;
    if (!isOnce)
      this.progressTimer = setTimeout(() => this.progressIsDue(), isAwaited ? AFTER_RESTART.every : PROGRESS_EVERY).unref();
    this.isStallDue = false;
    this.progressIs = choice ? 'beingRead' : 'fresh';
    if (!choice) return;
    let triesAnother = false;
    try {
      if (isOnLostNode(choice.target.pod)) throw new Error(ON_LOST_NODE);
      const log = await this.progress.read(choice.target, read, now(), this.custom.pattern);
      triesAnother = choice.hasUntried && log.track.loss === undefined;
      this.checkedAt = log.readAt;
      this.progressProblem = undefined;
      if (reading) this.considerPause(log, reading);
    } catch (error) {
      this.progressProblem = problemOf(choice.target, messageOf(error));
    }
    this.progressIs = triesAnother ? 'due' : 'fresh';
    onChange(true);
  }

  /** Makes one request at most. */
  async readTail(read: ReadTail): Promise<void> {
    const reading = (this.tailReading ??= this.reviewFailure());
    await reading.readNext(async (request) => {
      const readAt = this.surroundings.now();
      const { text } = await read(request);
      const gapEnd = this.progress.gapEndIn(text, request.target, readAt);
      const found = await digest(text, { readAt, pattern: this.custom.pattern });
      return { ...request.target, readAt, ...found, wholeSince: latest([found.wholeSince, gapEnd]) };
    });
    if (this.tailReading !== reading) return;
    // Only a reading of them all shows a stall, and more pods may have started meanwhile.
    if (reading.purpose === 'pause' && reading.isDone) reading.plan();
    // A failure's first logs count at once. Later ones wait for each other: beside newer logs, an older one looks silent.
    const isFirst = reading.purpose === 'failure' && !this.isFailureRead;
    if (isFirst || reading.isDone) this.keep(reading.logs);
    // The first log may name the replica at fault.
    if (isFirst && reading.logs.length === 1) reading.plan();
    const hasRead = reading.logs.length + reading.failures.length > 0;
    if (reading.isDone) this.finish(reading, hasRead);
    this.surroundings.onChange(isFirst || (reading.isDone && hasRead));
  }

  private verdict(): Verdict | undefined {
    const verdict = this.surroundings.verdict();
    if (verdict) this.notePattern(verdict.subject.job);
    return verdict;
  }

  private notePattern(job: KubeObject | undefined): void {
    const source = job?.labels[ANNOTATIONS.progressPattern];
    if (source === this.patternSource) return;
    this.patternSource = source;
    this.custom = patternOf(job);
    this.progress = new ProgressReader();
    this.forgetTails();
  }

  private progressIsDue(): void {
    if (this.progressIs === 'beingRead') return void this.progressTimer?.refresh();
    this.progressIs = 'due';
    this.surroundings.onChange(false);
  }

  private considerPause({ readAt, track }: PodLog, job: SampledReading): void {
    if (this.tailReading || !this.condition.isRunning) return;
    const runs = new Set(this.progress.logs.map(runOf));
    const isOver = (track.all.at ?? 0) > (this.tailsAt ?? Infinity) || !this.tails.some((log) => runs.has(runOf(log)));
    if (isOver && this.hasTails && !this.condition.hasFailed) this.forgetTails();
    const logs = this.signal().value;
    const { since = 0, dueAt = Infinity, suspectAt = Infinity } = pauseOf(logs, job) ?? {};
    const last = this.tailsAt ?? 0;
    const isReached = (moment: Ms): boolean => last < moment && readAt >= moment;
    // The peers' timeouts come later than the stall, so the tails are read again each time the pause has doubled.
    const isOverdue = isReached(dueAt) || (readAt >= dueAt && readAt - last >= last - since);
    // A longer read may also show the last good loss.
    const lacksGoodLoss = track.notFinite !== undefined && !track.lastGood && !this.hasTails;
    const isSuspect = (isReached(suspectAt) || lacksGoodLoss) && readAt - this.lastPauseReadAt >= BETWEEN_EARLY_READINGS;
    if (!isOverdue && !isSuspect && !isReached(repeatedWaitIn(logs, job)?.dueAt ?? Infinity)) return;
    this.lastPauseReadAt = readAt;
    const reading = this.startReading(this.condition.hasFailed ? 'failure' : 'pause', () => () => true);
    if (reading.hasRequests) this.tailReading = reading;
  }

  private reviewFailure(): TailReading {
    this.needsReview = false;
    const mostTries = this.surroundings.isOnce ? 1 : MAX_TRIES;
    return this.startReading('failure', ({ reading, subject }) => {
      // A failed job keeps its diagnosis when its pods are deleted. A live job's gone pods are an earlier attempt.
      const present = new Set(subject.pods.map(({ uid }) => uid));
      if (reading?.live) this.tails = this.tails.filter(({ pod }) => present.has(pod.uid));
      const failedAt = reading?.model.stateSince ?? 0;
      const read = new Set(this.tails.filter(({ readAt }) => readAt >= failedAt).map(stateOf));
      return (target) => !read.has(stateOf(target)) && (this.tries?.get(stateOf(target)) ?? 0) < mostTries;
    });
  }

  private startReading(purpose: TailReading['purpose'], testFor: (now: Verdict) => (target: LogTarget) => boolean): TailReading {
    const { now, mostPods } = this.surroundings;
    const wanted = (): TailRequest[] => {
      const verdict = this.verdict();
      const isWanted = verdict && testFor(verdict);
      return isWanted ? tailsToRead(verdict, this.tails, mostPods).filter(({ target }) => isWanted(target)) : [];
    };
    return new TailReading(purpose, now(), this.surroundings, wanted, mostPods);
  }

  private keep(logs: readonly PodLog[]): void {
    const read = new Set(logs.map(({ pod }) => pod.uid));
    this.tails = [...this.tails.filter(({ pod }) => !read.has(pod.uid)), ...logs];
  }

  private finish({ purpose, startedAt, logs, failures }: TailReading, hasRead: boolean): void {
    const { isOnce } = this.surroundings;
    this.tailReading = undefined;
    this.isFailureRead ||= purpose === 'failure' && this.condition.hasFailed;
    if (!hasRead) return;
    if (logs.length > 0) this.tailsAt = startedAt;
    const [failure] = failures;
    this.tailProblem = failure && problemOf(failure.target, failure.problem);
    for (const state of [...failures.map(({ target }) => target), ...(isOnce ? logs : [])].map(stateOf))
      (this.tries ??= new Map()).set(state, (this.tries.get(state) ?? 0) + 1);
    if (isOnce) this.needsReview = this.condition.hasFailed;
    else this.rest();
    const leading = this.condition.isRunning ? leadingLog({ followed: [], tails: logs }) : undefined;
    if (!leading) return;
    // Any followed log may be the next to be read, so each must know what its longer read has shown.
    const followed = new Set(this.progress.logs.map(runOf));
    for (const log of logs) if (log === leading || followed.has(runOf(log))) this.progress.adopt(log);
    this.checkedAt = latest([this.checkedAt, leading.readAt]);
  }

  private rest(): void {
    const wake = (): void => {
      this.restTimer = undefined;
      this.surroundings.onChange(false);
    };
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(wake, backoffMs(this.readings++, BETWEEN_READINGS)).unref();
  }

  private forgetTails(): void {
    this.tails = [];
    this.tailsAt = this.tailProblem = this.tries = undefined;
    this.isFailureRead = false;
    this.readings = 0;
  }
}
