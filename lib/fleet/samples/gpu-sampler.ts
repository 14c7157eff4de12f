// Keeps the fleet's GPU use current.
import { parseJobId } from '@/lib/api/paths';
import { holdsGpus } from '@/lib/judge/diagnosis/gpu-use';
import { messageOf } from '@/lib/util/errors';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { PodGpuUse } from '@/lib/model/samples';
import type { Signals } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { Fleet } from '../fleet';
import { prometheusAt, type PrometheusSettings } from '@/lib/sources/prometheus/client';
import { GPU_STEP, GpuReader, type GpusRead } from '@/lib/sources/prometheus/gpu-reader';
import { NEW_POD_MS, type SampledPod } from '@/lib/sources/prometheus/origins';

/** A span of the history is read this long after its end. */
const SETTLES_IN = SECOND;
const FRESH_FOR = 2 * MINUTE;

interface GpuReading extends GpusRead {
  checkedAt: Ms;
}

/** Undefined also if the series of its name may be another pod's. */
function useIn({ fleet, origins }: GpuReading, pod: SampledPod): PodGpuUse | undefined {
  const use = fleet.get(pod.namespace)?.get(pod.name);
  return use && !origins.doubtOf(pod) ? use : undefined;
}

function gpuSignalOf(reading: GpuReading | undefined, { namespace, pods }: Subject): Signals {
  if (!reading?.fleet.has(namespace)) return {};
  const value = new Map<string, PodGpuUse>();
  for (const pod of pods) {
    const use = useIn(reading, pod);
    if (use) value.set(pod.name, use);
  }
  return { gpuUse: { value, checkedAt: reading.checkedAt, freshUntil: reading.checkedAt + FRESH_FOR } };
}

/** `note` is for every viewer, so it names no pod and no address. */
interface Problem {
  message: string;
  note: string;
}

const NO_SERIES =
  'GPU use is not known. Prometheus has no DCGM series for any pod that holds a GPU. Check that it scrapes the exporter, and that the exporter adds pod labels.';

const UNREADABLE = "GPU use is not known, because Prometheus cannot be read. The server's log has the cause.";

const NO_HISTORY = 'The GPUs may not show a hang, because Prometheus did not give their earlier power';

const MIXED =
  "GPU use is not known for some pods, because Prometheus holds several clusters, and their series may be those of another cluster's pods of the same name. Say which series are this cluster's with --prometheus-selector.";

function howToSelect({ origins: { clusters } }: GpuReading): string {
  if (!clusters) return 'Series of one pod come from several machines.';
  return `The label ${clusters.label} has the values ${clusters.values.join(', ')}: give ${clusters.label}="VALUE".`;
}

function problemIn(reading: GpuReading, pods: Iterable<Pod>, selector: string | undefined): Problem | undefined {
  const { fleet, origins, checkedAt, historyProblem } = reading;
  let [isExpected, hasSeries] = [false, false];
  for (const pod of pods) {
    if (!holdsGpus(pod)) continue;
    hasSeries ||= fleet.get(pod.namespace)?.has(pod.name) ?? false;
    if (checkedAt - (pod.startedAt ?? 0) <= NEW_POD_MS) continue;
    isExpected = true;
    const doubt = origins.doubtOf(pod);
    if (doubt && doubt !== 'replaced') return { message: `${MIXED} ${howToSelect(reading)}`, note: MIXED };
  }
  // An empty answer is no error to Prometheus, and would look like a fleet with no idle GPU.
  if (isExpected && !hasSeries) {
    const message = selector ? `${NO_SERIES} Check --prometheus-selector too.` : NO_SERIES;
    return { message, note: message };
  }
  if (!historyProblem) return undefined;
  return { message: `${NO_HISTORY}: ${historyProblem}.`, note: `${NO_HISTORY}. The server's log has the cause.` };
}

export class GpuSampler {
  private readonly reader: GpuReader;
  private reading?: GpuReading;
  /** Why the use is not known. */
  private problem?: Problem;
  private timer?: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly settings: PrometheusSettings,
  ) {
    this.reader = new GpuReader(prometheusAt(settings), settings.selector);
    fleet.addSignalSource((subject) => gpuSignalOf(this.reading, subject));
  }

  /** A sentence for every viewer, while the use is not known. */
  get note(): string | undefined {
    return this.problem?.note;
  }

  /** For any pod, also one with no row. Undefined unless the samples are fresh, and this very pod's. */
  useOf(pod: SampledPod): PodGpuUse | undefined {
    const { reading } = this;
    const use = reading && this.fleet.source.now() < reading.checkedAt + FRESH_FOR ? useIn(reading, pod) : undefined;
    return use && use.sampledAt >= (pod.startedAt ?? 0) ? use : undefined;
  }

  /** Returns why the use of these pods is not known. */
  async readOnce(pods: Iterable<Pod>): Promise<string | undefined> {
    return (await this.read(pods))?.message;
  }

  private async read(pods: Iterable<Pod>): Promise<Problem | undefined> {
    const { fleet, settings } = this;
    const checkedAt = fleet.source.now();
    let problem: Problem | undefined;
    try {
      this.reading = { ...(await this.reader.read(checkedAt)), checkedAt };
      problem = problemIn(this.reading, pods, settings.selector);
    } catch (error) {
      this.reading = undefined;
      const message = `GPU use is not known. Prometheus at ${new URL(settings.url).host} could not be read: ${messageOf(error)}.`;
      problem = { message, note: UNREADABLE };
    }
    for (const [id, { summary }] of fleet.rows)
      if (summary.gpuUse || (summary.gpusHeld > 0 && this.reading?.fleet.has(summary.namespace))) fleet.judgeAgain(id);
    return problem;
  }

  follow(log: Log): void {
    const report = (problem: Problem | undefined): void => {
      if (problem && problem.message !== this.problem?.message) log('error', { message: problem.message });
      this.problem = problem;
    };
    const read = async (): Promise<void> => {
      report(await this.read(this.podsOfJobsWithGpus()));
      const waitMs = GPU_STEP - (this.fleet.source.now() % GPU_STEP) + SETTLES_IN;
      if (!this.isStopped) this.timer = setTimeout(() => void read(), waitMs).unref();
    };
    this.fleet.subscribe(({ isFirst }) => {
      if (isFirst && this.fleet.isReady && this.reading)
        report(problemIn(this.reading, this.podsOfJobsWithGpus(), this.settings.selector));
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
