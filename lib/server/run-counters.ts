// Counters of failures by cause, and of GPU-seconds by use. A counter cannot take anything back, so each counts only what is settled.
import { Counter, type Registry } from 'prom-client';
import { CAUSES } from '@/lib/api/diagnosis';
import { lossCauseOf } from '@/lib/api/report';
import { USE_NAMES } from '@/lib/api/runs';
import { accountOf, gpuSecondsIn } from '@/lib/history/runs/account';
import { FAULT_FINDINGS, isFault } from '@/lib/history/runs/faults';
import { intervalOf } from '@/lib/history/runs/legs';
import { storyOf, type Story } from '@/lib/history/runs/periods';
import type { RunTracker } from '@/lib/history/runs/run-tracker';
import type { TrackedRun } from '@/lib/history/runs/tracked-run';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE } from '@/lib/model/time';
import type { Run } from '@/lib/sources/dumps/recorded-run';
import { eachInSlices } from '@/lib/util/slices';

/** A pause can turn out to be a stall until then. */
const UNKNOWN_SETTLES_AFTER = 35 * MINUTE;

interface Counted {
  until: Ms;
  /** By cause. */
  faults: Map<string, number>;
  /** Of the run, if nothing was left to count. */
  version?: number;
}

const sumOf = (counts: Map<string, number>): number => [...counts.values()].reduce((sum, count) => sum + count, 0);

/** A copy's first fault was counted with the job that had it. */
function faultsIn({ incidents }: Story): Map<string, number> {
  const counts = new Map<string, number>();
  for (const incident of incidents.filter((one) => isFault(one) && !one.of))
    counts.set(lossCauseOf(incident), (counts.get(lossCauseOf(incident)) ?? 0) + (incident.count ?? 1));
  return counts;
}

/** Up to when the uses will not change. */
function settledUntil({ attempts, wastes, seenUntil, endedAt = seenUntil }: Run): Ms {
  const { startedAt = 0, endedAt: attemptEnd, marks = [] } = attempts.at(-1) ?? {};
  const isIdle = wastes.some(({ to, gpus }) => to === undefined && gpus === undefined);
  if (isIdle || seenUntil - endedAt >= MINUTE) return seenUntil;
  const byLog = intervalOf(marks) === undefined ? startedAt : (marks.at(-1)?.at ?? 0);
  return Math.max(
    byLog,
    attemptEnd === undefined ? 0 : Math.min(attemptEnd, seenUntil - MINUTE),
    seenUntil - UNKNOWN_SETTLES_AFTER,
  );
}

export class RunCounters {
  private readonly gpuSeconds: Counter<'namespace' | 'use'>;
  private readonly failures: Counter<'cause'>;
  private readonly counted = new WeakMap<TrackedRun, Counted>();

  constructor(
    private readonly tracker: RunTracker,
    registry: Registry,
  ) {
    this.gpuSeconds = new Counter({
      name: 'trainwatch_gpu_seconds_total',
      help: 'GPU-seconds that jobs held, by what the GPUs did.',
      labelNames: ['namespace', 'use'],
      registers: [registry],
    });
    this.failures = new Counter({
      name: 'trainwatch_failures_total',
      help: 'Failures and hangs, by cause.',
      labelNames: ['cause'],
      registers: [registry],
    });
    // Start each series at 0, or Prometheus would miss its first increase.
    for (const cause of [...CAUSES, ...FAULT_FINDINGS]) this.failures.inc({ cause }, 0);
    tracker.listeners.add({ onBegin: (run, isOld) => this.begin(run, isOld), onEnd: (run) => this.count(run) });
  }

  async update(): Promise<void> {
    this.tracker.tick();
    await eachInSlices([...this.tracker.runs.values()], (run) => this.count(run));
  }

  /** What happened before the server started is not counted, and orphans go on from where their job was counted to. */
  private begin(tracked: TrackedRun, isOld: boolean): void {
    const run = isOld || tracked.summary.state === 'Deleted' ? tracked.followed?.run : undefined;
    const faults = run ? faultsIn(storyOf(run)) : new Map<string, number>();
    this.counted.set(tracked, { until: run?.seenUntil ?? this.tracker.startedAt, faults });
  }

  private count(tracked: TrackedRun): void {
    const { followed, summary, goneAt, holdsGpus } = tracked;
    const counted = this.counted.get(tracked);
    const run = counted?.version === followed?.version ? undefined : tracked.current();
    if (!counted || !followed || !run) return;
    const account = accountOf(run);
    const { pieces } = account;
    const isPending = goneAt === undefined && followed.faults.isPending(this.tracker.fleet.now());
    if (!isPending) counted.faults = this.countFaults(counted.faults, faultsIn(account));
    const until = Math.max(counted.until, goneAt === undefined ? settledUntil(run) : run.seenUntil);
    const seconds = gpuSecondsIn(pieces, counted.until, until);
    if (pieces.length > 0) for (const use of USE_NAMES) this.gpuSeconds.inc({ namespace: summary.namespace, use }, seconds[use]);
    counted.until = until;
    const isDone = !holdsGpus && !isPending && until >= (pieces.at(-1)?.to ?? 0);
    counted.version = isDone ? followed.version : undefined;
  }

  /** A fault whose cause has changed is not counted again. */
  private countFaults(before: Map<string, number>, now: Map<string, number>): Map<string, number> {
    let left = sumOf(now) - sumOf(before);
    for (const [cause, count] of now) {
      const more = Math.max(0, Math.min(left, count - (before.get(cause) ?? 0)));
      this.failures.inc({ cause }, more);
      left -= more;
    }
    return left < 0 ? before : now;
  }
}
