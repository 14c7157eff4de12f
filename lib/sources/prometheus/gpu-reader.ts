// Reads the use, power and SM activity of every pod's GPUs, with a few queries for the whole fleet.
import type { Ms } from '@/lib/model/objects/types';
import type { GpuMeasure, GpuSamples, PodGpuUse } from '@/lib/model/samples';
import { HOUR, MINUTE, SECOND } from '@/lib/model/time';
import { groupBy } from '@/lib/util/collections';
import type { Ask, Series } from './client';
import { Origins } from './origins';
import { PeakHistory } from './peak-history';
import { keyOf, queriesFor, type Queries } from './queries';

/** The exporter's own interval. */
export const GPU_STEP = 30 * SECOND;

export interface GpusRead {
  /** By namespace. */
  fleet: ReadonlyMap<string, GpuSamples>;
  /** Which of them may be another pod's. */
  origins: Origins;
  /** Why some of their past is missing. */
  historyProblem?: string;
}

const valuesOf = (series: readonly Series[] = []): number[] =>
  series.map(({ value }) => Number(value?.[1])).filter((value) => value >= 0);

export class GpuReader {
  private readonly queries: Queries;
  private readonly histories: PeakHistory[];
  private origins?: Origins;

  constructor(
    private readonly ask: Ask,
    clusterSelector?: string,
  ) {
    this.queries = queriesFor(clusterSelector);
    // The long ones hold the level of a job that has hung for hours.
    this.histories = [
      new PeakHistory(this.queries, GPU_STEP, 40 * MINUTE),
      new PeakHistory(this.queries, 2 * MINUTE, 3 * HOUR),
      new PeakHistory(this.queries, 15 * MINUTE, 24 * HOUR),
    ];
  }

  async read(now: Ms): Promise<GpusRead> {
    const { ask, histories, queries } = this;
    const askByKey = async (query: string): Promise<Map<string, Series[]>> =>
      groupBy(await ask(query), ({ metric }) => keyOf(metric));
    const [present, times, peaks] = await Promise.all([
      askByKey(queries.presentValues),
      askByKey(queries.sampleTimes),
      askByKey(queries.peakUse),
    ]);
    await Promise.all(histories.map((history) => history.update(ask, now)));

    const measureAt = (key: string): GpuMeasure | undefined => {
      const [values, stamps] = [valuesOf(present.get(key)), valuesOf(times.get(key))];
      if (values.length === 0 || stamps.length === 0) return undefined;
      return { now: values, sampledAt: Math.min(...stamps) * SECOND, history: histories.flatMap((one) => one.get(key) ?? []) };
    };
    const fleet = new Map<string, Map<string, PodGpuUse>>();
    for (const [key, [first]] of times) {
      const { of_namespace: namespace, of_pod: pod, measure, modelName } = first?.metric ?? {};
      const use = measure === 'use' && measureAt(key);
      if (!use || !namespace || !pod) continue;
      const [peak] = valuesOf(peaks.get(key));
      const pods = fleet.get(namespace) ?? new Map<string, PodGpuUse>();
      fleet.set(namespace, pods);
      // For some minutes after a cluster's label is added, a pod has series with it and without it.
      if ((pods.get(pod)?.sampledAt ?? 0) > use.sampledAt) continue;
      pods.set(pod, {
        now: use.now,
        sampledAt: use.sampledAt,
        // The present samples can be newer than the peak's.
        peak: peak === undefined ? undefined : Math.max(peak, ...use.now),
        model: modelName,
        power: measureAt(keyOf({ ...first?.metric, measure: 'power' })),
        smActivity: measureAt(keyOf({ ...first?.metric, measure: 'smActivity' })),
      });
    }
    const sightings = [...times.values()]
      .flat()
      .flatMap(({ metric, value }) =>
        metric.measure === 'use' ? { labels: metric, sampledAt: Number(value?.[1]) * SECOND } : [],
      );
    this.origins = new Origins(sightings, now, this.origins);
    return { fleet, origins: this.origins, historyProblem: histories.find(({ problem }) => problem)?.problem };
  }
}
