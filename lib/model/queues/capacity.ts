// Counts the GPUs that a waiting job asks for, and those that nodes and a Kueue queue have.
import type { GpuDemand, GpuSupply, KueueQuota } from '@/lib/api/capacity';
import { groupBy } from '@/lib/util/collections';
import { devicesIn } from '../objects/accelerators';
import { count, fields, list, text, type Fields } from '../objects/loose';
import type { ClusterNode, KubeObject, Pod } from '../objects/types';
import { isActive, occupiesNode } from '../pods';
import type { Reading } from '../subject';
import { podGroupOf } from './pod-group';

const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);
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

export function supplyOf(resource: string, nodes: readonly ClusterNode[], pods: readonly Pod[]): GpuSupply {
  const holding = pods.filter((pod) => pod.gpuResource === resource && occupiesNode(pod));
  const podsByNode = groupBy(holding, ({ node = '' }) => node);
  const usable = nodes.filter(({ isCordoned, problems }) => !isCordoned && !problems.some(({ type }) => type === 'Ready'));
  const free = usable.map(({ name, allocatable }) =>
    Math.max(0, (allocatable[resource] ?? 0) - sum((podsByNode.get(name) ?? []).map(({ gpus }) => gpus))),
  );
  const total = sum(usable.map(({ allocatable }) => allocatable[resource] ?? 0));
  return { resource, total, free: sum(free), mostOnOneNode: most(free) };
}

/** Reads a ClusterQueue of v1beta1 or v1beta2. */
export function quotaOf(clusterQueue: Fields, accelerators: RegExp): Pick<KueueQuota, 'cohort' | 'quotas'> {
  const spec = fields(clusterQueue.spec);
  const amountsIn = (flavor: Fields, key: string): Record<string, number> =>
    devicesIn(Object.fromEntries(list(flavor.resources).map((entry) => [text(entry.name) ?? '', entry[key]])), accelerators);
  const reservations = list(fields(clusterQueue.status).flavorsReservation);
  const quotas = list(spec.resourceGroups)
    .flatMap((group) => list(group.flavors))
    .flatMap((flavor) => {
      const reserved = amountsIn(fields(reservations.find(({ name }) => name === flavor.name)), 'total');
      return Object.entries(amountsIn(flavor, 'nominalQuota')).map(([resource, nominal]) => ({
        flavor: text(flavor.name) ?? '',
        resource,
        nominal,
        reserved: reserved[resource] ?? 0,
      }));
    });
  return { cohort: text(spec.cohortName ?? spec.cohort), quotas };
}

/** Undefined unless the Workload holds GPUs of this queue's quota. A finished one keeps its admission, and holds nothing. */
export function holderOf(
  workload: KubeObject,
  clusterQueue: string,
  accelerators: RegExp,
): KueueQuota['holders'][number] | undefined {
  const { admission, conditions } = fields(workload.status);
  const isFinished = list(conditions).some(({ type, status }) => type === 'Finished' && status === 'True');
  if (isFinished || fields(admission).clusterQueue !== clusterQueue) return undefined;
  const usages = list(fields(admission).podSetAssignments).map(({ resourceUsage }) => fields(resourceUsage));
  const gpus = sum(usages.flatMap((usage) => Object.values(devicesIn(usage, accelerators))));
  const { kind, name } = workload.owner ?? workload;
  return gpus > 0 ? { namespace: workload.namespace, kind, name, gpus } : undefined;
}
