// What the GPU samples say about a job. A pod with no samples is not known to be idle.
import type { GpuUse } from '@/lib/api/diagnosis';
import type { Pod } from '@/lib/model/objects/types';
import { isRunning } from '@/lib/model/pods';
import { freshValue } from '../signals';
import { iso } from '@/lib/model/time';
import type { PodGpuUse } from '@/lib/model/samples';
import type { SampledReading } from '../reading';

export const IDLE_USE = 0.02;
const BUSY_USE = 0.5;

export const meanOf = (uses: readonly number[]): number =>
  Math.round((100 * uses.reduce((sum, use) => sum + use, 0)) / uses.length) / 100;

export const holdsGpus = (pod: Pod): boolean => pod.gpus > 0 && isRunning(pod);

/** Pod names are used again, so a sample from before the pod's start is another pod's. */
export function gpuUseByPod({ subject, context }: SampledReading): Map<Pod, PodGpuUse> {
  const samples = freshValue(context.signals?.gpuUse, context.clock);
  if (!samples) return new Map();
  return new Map(
    subject.pods.filter(holdsGpus).flatMap((pod) => {
      const use = samples.get(pod.name);
      return use && use.sampledAt >= (pod.startedAt ?? 0) ? [[pod, use]] : [];
    }),
  );
}

function oddPodIn(uses: ReadonlyMap<Pod, PodGpuUse>): Pod | undefined {
  const [odd, ...others] = [...uses].filter(([, { now }]) => now.some((use) => use < BUSY_USE));
  return uses.size > 1 && others.length === 0 && odd?.[1].now.some((use) => use <= IDLE_USE) ? odd[0] : undefined;
}

/** The one pod with an idle GPU. The others wait for it in a collective, which shows as full use. */
export function oddPodOf(reading: SampledReading): Pod | undefined {
  return oddPodIn(gpuUseByPod(reading));
}

export function gpuUseOf(reading: SampledReading): GpuUse | undefined {
  const uses = gpuUseByPod(reading);
  const checkedAt = reading.context.signals?.gpuUse?.checkedAt;
  if (uses.size === 0 || checkedAt === undefined) return undefined;
  const all = [...uses.values()].flatMap(({ now }) => now);
  return {
    mean: meanOf(all),
    idle: all.filter((use) => use <= IDLE_USE).length,
    checkedAt: iso(checkedAt),
    oddPod: oddPodIn(uses)?.name,
  };
}
