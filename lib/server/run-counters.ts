// Counters of failures by cause, and of GPU-seconds by use. A counter cannot take anything back, so each counts only what is settled.
import { Counter, type Registry } from 'prom-client';
import { CAUSES } from '@/lib/api/diagnosis';
import { lossCauseOf } from '@/lib/api/report';
import { USE_NAMES } from '@/lib/api/runs';
import { accountOf, gpuSecondsIn } from '@/lib/history/runs/account';
import { FAULT_FINDINGS, isFault } from '@/lib/history/runs/faults';
import { storyOf } from '@/lib/history/runs/periods';
import type { RunTracker } from '@/lib/history/runs/run-tracker';
import type { TrackedRun } from '@/lib/history/runs/tracked-run';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE } from '@/lib/model/time';
import { eachInSlices } from '@/lib/util/slices';

/** A pause can turn out to be a stall until then. */
const UNKNOWN_SETTLES_AFTER = 35 * MINUTE;

interface Counted {
  until: Ms;
  faults: number;
  /** Of the run, if nothing was left to count. */
  version?: number;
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
    const faults = run ? storyOf(run, run.seenUntil).incidents.filter((one) => isFault(one) && !one.of).length : 0;
    this.counted.set(tracked, { until: run?.seenUntil ?? this.tracker.startedAt, faults });
  }

  private count(tracked: TrackedRun): void {
    const { followed, summary, goneAt, holdsGpus } = tracked;
    const counted = this.counted.get(tracked);
    const run = counted?.version === followed?.version ? undefined : tracked.current();
    if (!counted || !followed || !run) return;
    const { pieces, incidents } = accountOf(run);
    const now = this.tracker.fleet.now();
    const isPending = goneAt === undefined && followed.faults.isPending(now);

    const faults = incidents.filter((one) => isFault(one) && !one.of);
    for (const fault of isPending ? [] : faults.slice(counted.faults)) this.failures.inc({ cause: lossCauseOf(fault) });
    if (!isPending) counted.faults = faults.length;

    const isOver = goneAt !== undefined || now - (run.endedAt ?? now) >= MINUTE;
    const knownUntil = pieces.findLast(({ use }) => use !== 'unknown')?.to ?? 0;
    const until = Math.max(counted.until, isOver ? run.seenUntil : Math.max(knownUntil, run.seenUntil - UNKNOWN_SETTLES_AFTER));
    const seconds = gpuSecondsIn(pieces, counted.until, until);
    if (pieces.length > 0) for (const use of USE_NAMES) this.gpuSeconds.inc({ namespace: summary.namespace, use }, seconds[use]);
    counted.until = until;
    const isDone = !holdsGpus && !isPending && until >= (pieces.at(-1)?.to ?? 0);
    counted.version = isDone ? followed.version : undefined;
  }
}
