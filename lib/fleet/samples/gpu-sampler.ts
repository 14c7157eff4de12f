// Keeps the fleet's GPU use current.
import { parseJobId } from '@/lib/api/paths';
import { holdsGpus } from '@/lib/judge/diagnosis/gpu-use';
import { messageOf } from '@/lib/util/errors';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { Signals } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { Board } from '../board/board';
import { readGpuUse, type FleetGpuSamples, type PrometheusSettings } from '@/lib/sources/prometheus';

const EVERY_MS = 30 * SECOND;
const FRESH_FOR = 2 * MINUTE;

export interface GpuReading {
  fleet: FleetGpuSamples;
  checkedAt: Ms;
}

export function gpuSignalOf(reading: GpuReading | undefined, { namespace }: Subject): Signals {
  const value = reading?.fleet.get(namespace);
  return reading && value ? { gpuUse: { value, checkedAt: reading.checkedAt, freshUntil: reading.checkedAt + FRESH_FOR } } : {};
}

/** An exporter and Prometheus each take a while to show a new pod. */
const NEW_POD_MS = 2 * MINUTE;

const NO_SERIES =
  'GPU use is not known. Prometheus has no DCGM series for any pod that holds a GPU. Check that it scrapes the exporter, and that the exporter adds pod labels.';

/** An empty answer is no error to Prometheus, and would look like a fleet with no idle GPU. */
export function whyNoUseIsKnown({ fleet, checkedAt }: GpuReading, pods: Iterable<Pod>): string | undefined {
  let isExpected = false;
  for (const pod of pods) {
    if (!holdsGpus(pod)) continue;
    if (fleet.get(pod.namespace)?.has(pod.name)) return undefined;
    isExpected ||= checkedAt - (pod.startedAt ?? 0) > NEW_POD_MS;
  }
  return isExpected ? NO_SERIES : undefined;
}

export class GpuSampler {
  private reading?: GpuReading;
  private problem?: string;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly board: Board,
    private readonly settings: PrometheusSettings,
    private readonly log: Log,
    /** Gets a sentence for every viewer while the use is not known. */
    private readonly onNote: (note: string | undefined) => void,
  ) {
    board.subscribe(({ isFirst }) => isFirst && board.isReady && this.reading && this.checkCoverage(this.reading));
    board.addSignalSource((subject) => gpuSignalOf(this.reading, subject));
    this.timer = setInterval(() => void this.read(), EVERY_MS).unref();
    void this.read();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private report(problem: string | undefined, note = problem): void {
    if (problem && problem !== this.problem) this.log('error', { message: problem });
    this.problem = problem;
    this.onNote(note);
  }

  private checkCoverage(reading: GpuReading): void {
    this.report(whyNoUseIsKnown(reading, this.podsOfJobsWithGpus()));
  }

  private *podsOfJobsWithGpus(): Generator<Pod> {
    for (const [id, { summary }] of this.board.rows) {
      const ref = summary.gpusHeld > 0 ? parseJobId(id) : undefined;
      yield* (ref && this.board.subjectOf(ref))?.pods ?? [];
    }
  }

  private async read(): Promise<void> {
    const checkedAt = this.board.source.now();
    try {
      this.reading = { fleet: await readGpuUse(this.settings), checkedAt };
      this.checkCoverage(this.reading);
    } catch (error) {
      this.reading = undefined;
      this.report(messageOf(error), "GPU use is not known, because Prometheus cannot be read. The server's log has the cause.");
    }
    for (const [id, { summary }] of this.board.rows)
      if (summary.gpuUse || (summary.gpusHeld > 0 && this.reading?.fleet.has(summary.namespace))) this.board.judgeAgain(id);
  }
}
