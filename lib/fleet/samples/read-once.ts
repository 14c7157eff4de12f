// For `check`: reads what the given jobs need now, under the same budget as a server.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobLogs } from '@/lib/judge/diagnosis/samples';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import { gpusHeldBy } from '@/lib/model/pods';
import type { Signal } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { SECOND } from '@/lib/model/time';
import { summaryOf } from '@/lib/judge/views/summary';
import { JobSampler } from './job-sampler';
import { needsOf } from './log-sampler';
import type { ReadLog } from '@/lib/sources/logs/read-log';

/** With a limit on time, one large job must not take all of it. */
export const PODS_IN_A_HURRY = 12;

export interface OnceOptions {
  readLog: ReadLog;
  requestsPerSecond: number;
  /** Without it, every job is read. */
  limitMs?: number;
  now(): Ms;
  judge(subject: Subject, logs: Signal<JobLogs>): Verdict;
}

export interface LogsRead {
  signals: Map<Subject, Signal<JobLogs>>;
  /** The time was up before these were read, or while they were. */
  unreached: Set<Subject>;
}

/** Running jobs go first, as only a log shows that one of those is wrong. Then the largest do. */
export async function readLogsOnce(subjects: readonly Subject[], options: OnceOptions): Promise<LogsRead> {
  const { readLog, now, judge, requestsPerSecond, limitMs } = options;
  const surroundings = { readLog, now, freshForMs: () => Infinity, isOnce: true, mostPods: limitMs && PODS_IN_A_HURRY };
  const jobs = subjects
    .map((subject) => {
      const verdict = (): Verdict => judge(subject, sampler.signal());
      const needs = (): ReturnType<typeof needsOf> => needsOf(summaryOf(verdict()));
      const sampler: JobSampler = new JobSampler(surroundings, verdict, () => sampler.notice(needs()));
      const first = needs();
      sampler.notice(first);
      return { subject, sampler, isRunning: Number(first.isRunning), gpus: gpusHeldBy(subject.pods) };
    })
    .filter(({ sampler }) => sampler.dueAt < Infinity)
    .sort((a, b) => b.isRunning - a.isRunning || b.gpus - a.gpus || b.subject.pods.length - a.subject.pods.length);

  const underWay = new Map<Promise<unknown>, JobSampler>();
  const deadline = performance.now() + (limitMs ?? Infinity);
  const timeIsUp = limitMs === undefined ? [] : [sleep(limitMs, undefined, { ref: false })];
  while (performance.now() < deadline) {
    const due = jobs.find(({ sampler }) => sampler.dueAt <= now());
    if (!due && underWay.size === 0) break;
    const request: Promise<unknown> | undefined = due?.sampler.take()?.finally(() => request && underWay.delete(request));
    if (due && request) underWay.set(request, due.sampler);
    if (request) await sleep(SECOND / requestsPerSecond);
    else if (!due) await Promise.race([...underWay.keys(), ...timeIsUp]);
  }
  const busy = new Set(underWay.values());
  const unreached = jobs.filter(
    ({ sampler, subject }) => subject.pods.length > 0 && (busy.has(sampler) || sampler.dueAt <= now()),
  );
  return {
    signals: new Map(jobs.map(({ subject, sampler }) => [subject, sampler.signal()])),
    unreached: new Set(unreached.map(({ subject }) => subject)),
  };
}
