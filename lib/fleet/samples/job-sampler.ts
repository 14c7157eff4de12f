// Decides which of one job's logs to read and when, and holds what they showed. Each `take` makes one request at most.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { backoffMs } from '@/lib/util/backoff';
import { hasFailure } from '@/lib/judge/diagnosis/diagnose';
import { isTraining } from '@/lib/judge/diagnosis/findings';
import { oddPodOf } from '@/lib/judge/diagnosis/gpu-use';
import { patternOf } from '@/lib/judge/diagnosis/log/user-pattern';
import { membersOf } from '@/lib/judge/diagnosis/members';
import { leadingLog, LEAST_ADVANCES, pauseOf } from '@/lib/judge/diagnosis/progress';
import type { JobLogs, PodLog } from '@/lib/judge/diagnosis/samples';
import type { LogTarget } from '@/lib/model/samples';
import { messageOf } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import type { Signal } from '@/lib/judge/signals';
import type { Reading } from '@/lib/model/subject';
import { latest, MINUTE, SECOND } from '@/lib/model/time';
import { Follower, runOf } from './follower';
import type { ReadLog } from '@/lib/sources/logs/read-log';
import { requestsFor, Survey } from './survey';

export const FOLLOW_EVERY = MINUTE;
/** Pods go on failing after the first, and a job that crash-loops never stops. */
const BETWEEN_SURVEYS = { firstMs: 8 * SECOND, maxMs: 10 * MINUTE };
/** For a job whose usual pauses are long, and so would be surveyed in each. */
const BETWEEN_EARLY_SURVEYS = 60 * MINUTE;
const MAX_TRIES = 3;

export const NOT_READ: Signal<JobLogs> = {
  value: { followed: [], tails: [], isPending: true, problem: 'Its logs have not been read yet.' },
  checkedAt: 0,
  freshUntil: 0,
};

export interface Surroundings {
  readLog: ReadLog;
  now(): Ms;
  /** How long a read stays fresh. */
  freshForMs(): number;
  /** Read what is needed now, and nothing again. */
  isOnce?: boolean;
  /** Of one job, in place of the usual number. */
  mostPods?: number;
}

/** It changes when there is more to read. */
function stateOf(target: LogTarget): string {
  const container = target.pod.containers.find(({ name }) => name === target.container);
  return `${target.pod.uid}/${target.container}/${(container?.exit ?? container?.previousExit)?.at}`;
}

const problemOf = ({ pod }: LogTarget, cause: string): string =>
  `The log of ${pod.name} could not be read: ${cause.replace(/\.$/, '')}.`;

export class JobSampler {
  private follower = new Follower();
  private followAt: Ms = Infinity;
  private isFollowing = false;
  private followProblem?: string;
  private checkedAt?: Ms;

  private survey?: Survey;
  private tails: PodLog[] = [];
  private tailsAt?: Ms;
  private tailProblem?: string;
  /** When to see whether a failure has left something to read. */
  private reviewAt: Ms = Infinity;
  private restsUntil: Ms = 0;
  private surveys = 0;
  private lastPauseSurveyAt: Ms = 0;
  private tries?: Map<string, number>;

  private patternSource?: string;
  private custom: ReturnType<typeof patternOf> = {};

  constructor(
    private readonly surroundings: Surroundings,
    private readonly verdict: () => Verdict | undefined,
    private readonly onNews: () => void,
  ) {}

  /** When it next wants to make a request. */
  get dueAt(): Ms {
    if (this.survey) return this.survey.hasRequests ? this.survey.startedAt : Infinity;
    return Math.min(this.reviewAt, this.isFollowing ? Infinity : this.followAt);
  }

  get hasTails(): boolean {
    return this.tails.length > 0;
  }

  get wantsTails(): boolean {
    return this.survey !== undefined || this.reviewAt <= this.surroundings.now();
  }

  /** Call it whenever the job has been judged. */
  notice({ isRunning, hasFailed }: { isRunning: boolean; hasFailed: boolean }): void {
    const now = this.surroundings.now();
    if (!isRunning) {
      this.followAt = Infinity;
      this.followProblem = undefined;
    } else if (this.followAt === Infinity) this.followAt = now;
    if (hasFailed) this.reviewAt = Math.min(this.reviewAt, Math.max(now, this.restsUntil));
  }

  signal(): Signal<JobLogs> {
    const { checkedAt = 0, tails, tailsAt, followProblem } = this;
    const isUnread = this.checkedAt === undefined && tailsAt === undefined;
    const problem =
      followProblem ?? this.tailProblem ?? (isUnread && !this.surroundings.isOnce ? NOT_READ.value.problem : undefined);
    const value = { followed: this.follower.logs, tails, tailsAt, problem, patternProblem: this.custom.patternProblem };
    return { value, checkedAt, freshUntil: followProblem || !checkedAt ? 0 : checkedAt + this.surroundings.freshForMs() };
  }

  /** Undefined if there turned out to be nothing to read. The promise never rejects. */
  take(): Promise<void> | undefined {
    const now = this.surroundings.now();
    if (this.dueAt > now) return undefined;
    if (this.survey) return this.continueSurvey(this.survey);
    const verdict = this.verdict();
    const reading = verdict?.reading;
    if (reading) this.notePattern(reading);
    if (this.reviewAt <= now) {
      this.reviewAt = Infinity;
      if (reading && hasFailure(reading, verdict.findings)) this.surveyFailure(reading, verdict.diagnosis?.pod);
      if (this.survey) return this.take();
    }
    if (this.isFollowing || this.followAt > now) return undefined;
    this.followAt = now + (this.surroundings.isOnce ? Number.MAX_SAFE_INTEGER : FOLLOW_EVERY);
    const choice = reading && isTraining(reading) ? this.follower.choose(membersOf(reading)) : undefined;
    return reading && choice && this.follow(choice.target, choice.hasUntried);
  }

  private notePattern({ subject: { job } }: Reading): void {
    const source = job?.labels[ANNOTATIONS.progressPattern];
    if (source === this.patternSource) return;
    this.patternSource = source;
    this.custom = patternOf(job);
    this.follower = new Follower();
    this.forgetTails();
  }

  private async follow(target: LogTarget, hasUntried: boolean): Promise<void> {
    const { readLog, now } = this.surroundings;
    this.isFollowing = true;
    try {
      const log = await this.follower.read(target, readLog, now(), this.custom.pattern);
      if (!log || (hasUntried && log.track.loss === undefined)) this.followAt = now();
      if (log) {
        this.checkedAt = log.readAt;
        this.followProblem = undefined;
        this.considerPause(log);
      }
    } catch (error) {
      this.followProblem = problemOf(target, messageOf(error));
    }
    this.isFollowing = false;
    this.onNews();
  }

  private considerPause({ readAt, track }: PodLog): void {
    const verdict = this.verdict();
    const reading = verdict?.reading;
    if (!reading || this.survey || !reading.live) return;
    const runs = new Set(this.follower.logs.map(runOf));
    const isOver = (track.all.at ?? 0) > (this.tailsAt ?? Infinity) || !this.tails.some((log) => runs.has(runOf(log)));
    if (isOver && this.tails.length > 0 && !hasFailure(reading, verdict.findings)) this.forgetTails();
    const pause = pauseOf(this.signal().value, reading.subject.job);
    if (!pause) return;
    const last = this.tailsAt ?? 0;
    // The peers' timeouts come later than the stall, so the tails are read again each time the pause has doubled.
    const isOverdue =
      pause.advances >= LEAST_ADVANCES && readAt >= pause.dueAt && (last < pause.dueAt || readAt - last >= last - pause.since);
    const isSuspect =
      readAt >= pause.suspectAt && last < pause.suspectAt && readAt - this.lastPauseSurveyAt >= BETWEEN_EARLY_SURVEYS;
    if (!isOverdue && !isSuspect) return;
    this.lastPauseSurveyAt = readAt;
    const requests = requestsFor(membersOf(reading, this.tails), reading, [oddPodOf(reading)?.name], this.surroundings.mostPods);
    if (requests.length > 0) this.survey = new Survey(requests, this.surroundings.now());
  }

  private surveyFailure(reading: Reading, blamed: string | undefined): void {
    const { now, isOnce, mostPods } = this.surroundings;
    // A failed job keeps its diagnosis when its pods are deleted. A live job's gone pods are an earlier attempt.
    if (reading.live) this.tails = this.tails.filter(({ pod }) => reading.subject.pods.some(({ uid }) => uid === pod.uid));
    const failedAt = reading.model.stateSince ?? 0;
    const read = new Set(this.tails.filter(({ readAt }) => isOnce || readAt >= failedAt).map(stateOf));
    const isWanted = (state: string): boolean => !read.has(state) && (this.tries?.get(state) ?? 0) < (isOnce ? 1 : MAX_TRIES);
    const requests = requestsFor(membersOf(reading, this.tails), reading, [blamed], mostPods).filter(({ target }) =>
      isWanted(stateOf(target)),
    );
    if (requests.length > 0) this.survey = new Survey(requests, now());
  }

  private async continueSurvey(survey: Survey): Promise<void> {
    const { readLog, now, isOnce } = this.surroundings;
    await survey.readNext(readLog, now(), this.custom.pattern);
    if (!survey.isDone || this.survey !== survey) return;
    this.survey = undefined;
    const read = new Set(survey.logs.map(({ pod }) => pod.uid));
    this.tails = [...this.tails.filter(({ pod }) => !read.has(pod.uid)), ...survey.logs];
    if (read.size > 0) this.tailsAt = survey.startedAt;
    const [failure] = survey.failures;
    this.tailProblem = failure && problemOf(failure.target, failure.problem);
    const states = survey.failures.map(({ target }) => stateOf(target));
    this.tries = new Map([...(this.tries ?? []), ...states.map((state) => [state, (this.tries?.get(state) ?? 0) + 1] as const)]);
    this.restsUntil = isOnce ? 0 : now() + backoffMs(this.surveys++, BETWEEN_SURVEYS);
    if (this.reviewAt < Infinity) this.reviewAt = Math.max(this.reviewAt, this.restsUntil);
    const leading = this.followAt < Infinity ? leadingLog({ followed: [], tails: survey.logs }) : undefined;
    if (leading) {
      this.follower.adopt(leading);
      this.checkedAt = latest([this.checkedAt, leading.readAt]);
    }
    this.onNews();
  }

  private forgetTails(): void {
    this.tails = [];
    this.tailsAt = this.tailProblem = this.tries = undefined;
    this.surveys = this.restsUntil = 0;
  }
}
