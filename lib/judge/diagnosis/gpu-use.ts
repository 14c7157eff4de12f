// What the GPU samples say about a job. A pod with no samples is not known to be idle.
import type { GpuUse } from '@/lib/api/diagnosis';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { isRunning } from '@/lib/model/pods';
import { freshValue } from '../signals';
import { earliest, iso, latest, MINUTE } from '@/lib/model/time';
import type { PodGpuUse } from '@/lib/model/samples';
import { counted } from '@/lib/util/words';
import { podWorkOf, type Rest } from './gpu-rest';
import type { SampledReading } from '../reading';

export const IDLE_USE = 0.02;
const BUSY_USE = 0.5;
const LEAST_REST = MINUTE;
const REST_FACTOR = 2;
/** Prometheus goes on serving the last sample of an exporter that has gone. */
const SAMPLE_LASTS = 3 * MINUTE;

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

/** Empty if a pod with GPUs has no samples. */
function usesOfAll(reading: SampledReading): [Pod, PodGpuUse][] {
  const uses = [...gpuUseByPod(reading)];
  return uses.length === reading.subject.pods.filter(holdsGpus).length ? uses : [];
}

/** `checkedAt` is the time of the oldest present sample. `since` can be a minute later than the true start. */
export type GpuWork =
  | { state: 'working'; checkedAt: Ms }
  | { state: 'resting'; since: Ms; checkedAt: Ms; waitsInCollective: boolean; evidence: string };

function describeRest(rests: readonly Rest[], uses: readonly number[]): string {
  const [{ measure } = { measure: 'power' }] = rests;
  const alike = rests.filter((rest) => rest.measure === measure);
  const now = Math.max(...alike.map((rest) => rest.now));
  const level = Math.min(...alike.map((rest) => rest.level));
  const figures =
    measure === 'power'
      ? `The power of its GPUs fell from ${Math.round(level)} W to ${Math.round(now)} W or less`
      : `The SM activity of its GPUs fell from ${Math.round(100 * level)}% to ${Math.round(100 * now)}% or less`;
  const busy = uses.filter((use) => use >= BUSY_USE).length;
  return `${figures}${busy > 0 ? `, with high use on ${busy} of ${counted(uses.length, 'GPU')}, as when ranks wait in a collective` : ''}.`;
}

/**
 * Whether all of a job's GPUs compute, or all rest. Undefined if neither is clear.
 * A rest counts after a minute, and only once it is twice as long as any that the job came back from.
 */
export function gpuWorkOf(reading: SampledReading): GpuWork | undefined {
  const uses = usesOfAll(reading);
  if (uses.length === 0) return undefined;
  const checkedAt = earliest(uses.flatMap(([, use]) => [use.sampledAt, use.power?.sampledAt, use.smActivity?.sampledAt])) ?? 0;
  if (reading.context.clock.hasPassed(checkedAt + SAMPLE_LASTS)) return undefined;
  if (uses.every(([pod, use]) => podWorkOf(pod, use).computes)) return { state: 'working', checkedAt };
  const rests: Rest[] = [];
  for (const [pod, use] of uses) {
    const { rest } = podWorkOf(pod, use);
    if (!rest) return undefined;
    rests.push(rest);
  }
  const since = latest(rests.map((rest) => rest.since)) ?? Infinity;
  const until = earliest(rests.map((rest) => rest.until)) ?? 0;
  const longestBefore = Math.min(...rests.map((rest) => rest.longestBefore));
  if (until - since < Math.max(LEAST_REST, REST_FACTOR * longestBefore)) return undefined;
  const all = uses.flatMap(([, { now }]) => now);
  const waitsInCollective = all.some((use) => use >= BUSY_USE);
  return { state: 'resting', since, checkedAt, waitsInCollective, evidence: describeRest(rests, all) };
}

function oddPodIn(uses: readonly [Pod, PodGpuUse][]): Pod | undefined {
  const [odd, ...others] = uses.filter(([, { now }]) => now.some((use) => use < BUSY_USE));
  return uses.length > 1 && others.length === 0 && odd?.[1].now.some((use) => use <= IDLE_USE) ? odd[0] : undefined;
}

/** The one pod with an idle GPU. The others wait for it in a collective, which shows as full use, unless they are seen to compute. */
export function oddPodOf(reading: SampledReading): Pod | undefined {
  const uses = usesOfAll(reading);
  const odd = oddPodIn(uses);
  return uses.some(([pod, use]) => pod !== odd && podWorkOf(pod, use).computes) ? undefined : odd;
}

export function gpuUseOf(reading: SampledReading): GpuUse | undefined {
  const uses = gpuUseByPod(reading);
  const checkedAt = reading.context.signals?.gpuUse?.checkedAt;
  if (uses.size === 0 || checkedAt === undefined) return undefined;
  const all = [...uses.values()].flatMap(({ now }) => now);
  const watts = [...uses.values()].flatMap(({ power }) => power?.now ?? []);
  const work = gpuWorkOf(reading);
  return {
    mean: meanOf(all),
    idle: all.filter((use) => use <= IDLE_USE).length,
    checkedAt: iso(checkedAt),
    oddPod: oddPodIn(usesOfAll(reading))?.name,
    watts: watts.length === all.length ? Math.round(meanOf(watts)) : undefined,
    restingSince: work?.state === 'resting' ? iso(work.since) : undefined,
  };
}
