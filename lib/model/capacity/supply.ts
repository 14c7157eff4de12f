// The GPUs that one waiting job asks for, and those that it could get.
import type { GpuDemand, GpuSupply } from '@/lib/api/capacity';
import { distinct, groupBy, sum } from '@/lib/util/collections';
import { devicesIn } from '../objects/accelerators';
import { count, fields, list, text } from '../objects/loose';
import { untoleratedTaints } from '../objects/taints';
import { isActive } from '../pods';
import { podGroupOf } from '../queues/pod-group';
import type { Reading } from '../subject';
import type { Wish } from './entries';
import { openIn, type GpuCount } from './gpu-count';

const most = (amounts: readonly number[]): number => amounts.reduce((largest, amount) => Math.max(largest, amount), 0);

function demandOfSets(sets: { resource?: string; gpus: number; pods: number }[]): GpuDemand[] {
  const asking = sets.filter(({ resource, pods }) => resource && pods > 0);
  return [...groupBy(asking, ({ resource = '' }) => resource)].map(([resource, own]) => ({
    resource,
    total: sum(own.map(({ gpus, pods }) => gpus * pods)),
    largestPod: most(own.map(({ gpus }) => gpus)),
  }));
}

/** A queued job has no pods yet, so its Workload or its PodGroup says what it needs. */
export function demandOf({ subject, workload, live }: Reading, accelerators: RegExp): GpuDemand[] {
  if (workload?.waiting) {
    return demandOfSets(
      list(fields(workload.object.spec).podSets).map((set) => {
        const { gpuResource, gpus } = fields(set.template);
        return { resource: text(gpuResource), gpus: count(gpus) ?? 0, pods: count(set.count) ?? 1 };
      }),
    );
  }
  const group = live && subject.pods.length === 0 ? podGroupOf(subject) : undefined;
  if (group) {
    const wanted = devicesIn(fields(fields(group.object.spec).minResources), accelerators);
    return Object.entries(wanted).map(([resource, total]) => ({ resource, total }));
  }
  const unplaced = subject.pods.filter((pod) => isActive(pod) && !pod.node);
  return demandOfSets(unplaced.map(({ gpuResource, gpus }) => ({ resource: gpuResource, gpus, pods: 1 })));
}

/** Taints count only once the job has pods that wait: Kueue and admission plugins add tolerations until then. */
export function supplyOf(
  resource: string,
  { rooms, beyond }: GpuCount,
  wishes: readonly Wish[],
): GpuSupply | { unknown: string } {
  if (beyond.some((holding) => holding.resource === resource && !holding.isFromNode))
    return { unknown: `A DRA driver serves ${resource}, and nodes do not list those devices.` };
  const offering = rooms.filter((room) => room.resource === resource && room.node.allocatable[resource]);
  if (offering.length === 0) return { unknown: `No node lists any ${resource}: there are none, or a DRA driver serves them.` };
  const waiting = distinct(wishes, ({ tolerations }) => JSON.stringify(tolerations));
  const working = offering
    .filter(({ takesPods }) => takesPods)
    .map((room) => {
      const ofEachPod = waiting.map(({ tolerations }) => untoleratedTaints(room.traits?.taints ?? [], tolerations));
      return {
        gpus: room.node.allocatable[resource] ?? 0,
        free: room.isCertain ? openIn(room) : 0,
        taints: ofEachPod.every(({ length }) => length > 0) ? ofEachPod.flat() : [],
      };
    });
  const usable = working.filter(({ taints }) => taints.length === 0);
  const free = usable.map((node) => node.free);
  const total = sum(usable.map(({ gpus }) => gpus));
  const taints = [...new Set(working.flatMap((node) => node.taints))];
  const tainted = taints.length > 0 ? { gpus: sum(working.map(({ gpus }) => gpus)) - total, taints } : undefined;
  return { resource, total, free: sum(free), mostOnOneNode: most(free), tainted };
}
