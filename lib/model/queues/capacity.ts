// Counts the GPUs that a waiting job asks for, and those that nodes and a Kueue queue have.
import type { GpuDemand, GpuSupply, KueueQuota } from '@/lib/api/capacity';
import { distinct, groupBy } from '@/lib/util/collections';
import { devicesIn } from '../objects/accelerators';
import { count, fields, list, text, type Fields } from '../objects/loose';
import { untoleratedTaints } from '../objects/taints';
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

/** The watches keep neither taints nor tolerations. */
export interface Census {
  nodes: (ClusterNode & { taints: Fields[] })[];
  pods: (Pod & { tolerations: Fields[] })[];
}

/** Taints count only once the job has pods that wait: Kueue and admission plugins add tolerations until then. */
export function supplyOf(resource: string, { nodes, pods }: Census, own: readonly Pod[]): GpuSupply | { unknown: string } {
  if (pods.some(({ draResource }) => draResource === resource))
    return { unknown: `A DRA driver serves ${resource}, and nodes do not list those devices.` };
  const offering = nodes.filter(({ allocatable }) => allocatable[resource]);
  if (offering.length === 0) return { unknown: `No node lists any ${resource}: there are none, or a DRA driver serves them.` };
  const asking = pods.filter((pod) => pod.gpuResource === resource);
  const uids = new Set(own.map(({ uid }) => uid));
  const waiting = distinct(
    asking.filter(({ uid, node }) => !node && uids.has(uid)),
    ({ tolerations }) => JSON.stringify(tolerations),
  );
  const working = offering
    .filter(({ isCordoned, problems }) => !isCordoned && !problems.some(({ type }) => type === 'Ready'))
    .map(({ name, allocatable, taints }) => {
      const ofEachPod = waiting.map(({ tolerations }) => untoleratedTaints(taints, tolerations));
      return {
        name,
        gpus: allocatable[resource] ?? 0,
        taints: ofEachPod.every(({ length }) => length > 0) ? ofEachPod.flat() : [],
      };
    });
  const usable = working.filter(({ taints }) => taints.length === 0);
  const podsByNode = groupBy(asking.filter(occupiesNode), ({ node = '' }) => node);
  const free = usable.map(({ name, gpus }) => Math.max(0, gpus - sum((podsByNode.get(name) ?? []).map((pod) => pod.gpus))));
  const total = sum(usable.map(({ gpus }) => gpus));
  const taints = [...new Set(working.flatMap((node) => node.taints))];
  const tainted = taints.length > 0 ? { gpus: sum(working.map(({ gpus }) => gpus)) - total, taints } : undefined;
  return { resource, total, free: sum(free), mostOnOneNode: most(free), tainted };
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
