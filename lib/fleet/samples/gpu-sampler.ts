// Keeps the fleet's GPU use current.
import { parseJobId } from '@/lib/api/paths';
import { holdsGpus } from '@/lib/judge/diagnosis/gpu-use';
import { messageOf } from '@/lib/util/errors';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { Signals } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { Fleet } from '../fleet';
import { prometheusAt, type PrometheusSettings } from '@/lib/sources/prometheus/client';
import { GPU_STEP, GpuReader, type GpusRead } from '@/lib/sources/prometheus/gpu-reader';

/** A span of the history is read this long after its end. */
const SETTLES_IN = SECOND;
const FRESH_FOR = 2 * MINUTE;

interface GpuReading extends GpusRead {
  checkedAt: Ms;
}

function gpuSignalOf(reading: GpuReading | undefined, { namespace }: Subject): Signals {
  const value = reading?.fleet.get(namespace);
  return reading && value ? { gpuUse: { value, checkedAt: reading.checkedAt, freshUntil: reading.checkedAt + FRESH_FOR } } : {};
}

/** An exporter and Prometheus each take a while to show a new pod. */
const NEW_POD_MS = 2 * MINUTE;

const NO_SERIES =
  'GPU use is not known. Prometheus has no DCGM series for any pod that holds a GPU. Check that it scrapes the exporter, and that the exporter adds pod labels.';

/** An empty answer is no error to Prometheus, and would look like a fleet with no idle GPU. */
function whyNoUseIsKnown({ fleet, checkedAt }: GpuReading, pods: Iterable<Pod>): string | undefined {
  let isExpected = false;
  for (const pod of pods) {
    if (!holdsGpus(pod)) continue;
    if (fleet.get(pod.namespace)?.has(pod.name)) return undefined;
    isExpected ||= checkedAt - (pod.startedAt ?? 0) > NEW_POD_MS;
  }
  return isExpected ? NO_SERIES : undefined;
}

const UNREADABLE = "GPU use is not known, because Prometheus cannot be read. The server's log has the cause.";

const NO_HISTORY = 'The GPUs may not show a hang, because Prometheus did not give their earlier power';

const problemIn = (reading: GpuReading, pods: Iterable<Pod>): string | undefined =>
  whyNoUseIsKnown(reading, pods) ?? (reading.historyProblem && `${NO_HISTORY}: ${reading.historyProblem}.`);

export class GpuSampler {
  private readonly reader: GpuReader;
  private reading?: GpuReading;
  /** Why the use is not known. */
  private problem?: string;
  private timer?: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly settings: PrometheusSettings,
  ) {
    this.reader = new GpuReader(prometheusAt(settings));
    fleet.addSignalSource((subject) => gpuSignalOf(this.reading, subject));
  }

  /** A sentence for every viewer, while the use is not known. */
  get note(): string | undefined {
    if (!this.problem) return undefined;
    if (!this.reading) return UNREADABLE;
    return this.problem === NO_SERIES ? NO_SERIES : `${NO_HISTORY}. The server's log has the cause.`;
  }

  /** Returns why the use of these pods is not known. */
  async readOnce(pods: Iterable<Pod>): Promise<string | undefined> {
    const { fleet } = this;
    const checkedAt = fleet.source.now();
    let problem: string | undefined;
    try {
      this.reading = { ...(await this.reader.read(checkedAt)), checkedAt };
      problem = problemIn(this.reading, pods);
    } catch (error) {
      this.reading = undefined;
      problem = `GPU use is not known. Prometheus at ${new URL(this.settings.url).host} could not be read: ${messageOf(error)}.`;
    }
    for (const [id, { summary }] of fleet.rows)
      if (summary.gpuUse || (summary.gpusHeld > 0 && this.reading?.fleet.has(summary.namespace))) fleet.judgeAgain(id);
    return problem;
  }

  follow(log: Log): void {
    const report = (problem: string | undefined): void => {
      if (problem && problem !== this.problem) log('error', { message: problem });
      this.problem = problem;
    };
    const read = async (): Promise<void> => {
      report(await this.readOnce(this.podsOfJobsWithGpus()));
      const waitMs = GPU_STEP - (this.fleet.source.now() % GPU_STEP) + SETTLES_IN;
      if (!this.isStopped) this.timer = setTimeout(() => void read(), waitMs).unref();
    };
    this.fleet.subscribe(({ isFirst }) => {
      if (isFirst && this.fleet.isReady && this.reading) report(problemIn(this.reading, this.podsOfJobsWithGpus()));
    });
    void read();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private *podsOfJobsWithGpus(): Generator<Pod> {
    for (const [id, { summary }] of this.fleet.rows) {
      const ref = summary.gpusHeld > 0 ? parseJobId(id) : undefined;
      yield* (ref && this.fleet.subjectOf(ref))?.pods ?? [];
    }
  }
}
