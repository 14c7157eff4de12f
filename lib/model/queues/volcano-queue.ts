// What in a job's Volcano Queue keeps it waiting, however many other jobs end.
import type { Members } from '../job';
import { count, fields, text } from '../objects/loose';
import { quantity } from '../objects/quantity';
import { POD_GROUPS } from '../objects/resources';
import type { KubeObject, Pod, VolcanoQueue } from '../objects/types';
import { isActive } from '../pods';

export interface Queued extends Members {
  /** All of the cluster's, by name. Set for a job that has a PodGroup, if they are listed. */
  queues?: ReadonlyMap<string, VolcanoQueue>;
}

export interface Bar {
  /** A clause without a full stop. */
  what: string;
  nextStep: string;
}

export const podGroupIn = ({ children }: Pick<Members, 'children'>): KubeObject | undefined =>
  children.find(({ resource }) => resource === POD_GROUPS.resource);

export const queueNameOf = (group: KubeObject): string => text(fields(group.spec).queue) ?? 'default';

/** Volcano does not limit the number of pods, and takes 0 CPU or memory for no limit. */
export const limitsOf = ({ capability }: Pick<VolcanoQueue, 'capability'>): [string, unknown][] =>
  Object.entries(capability).filter(
    ([resource, limit]) => !/^(pods$|count\/)/.test(resource) && (quantity(limit) > 0 || !/^(cpu|memory)$/.test(resource)),
  );

/** `minResources` may be absent, so the GPUs of the gang's smallest pods count too. */
function leastNeeded(group: KubeObject, pods: readonly Pod[], resource: string): unknown {
  const { minResources, minMember } = fields(group.spec);
  const declared = fields(minResources)[resource];
  const smallest = pods.map((pod) => (pod.gpuResource === resource ? pod.gpus : 0)).sort((a, b) => a - b);
  const ofPods = smallest.slice(0, count(minMember) ?? 1).reduce((sum, gpus) => sum + gpus, 0);
  return ofPods > quantity(declared) ? ofPods : declared;
}

function capabilityBar(queue: VolcanoQueue, which: string, group: KubeObject, pods: readonly Pod[]): Bar | undefined {
  for (const [resource, limit] of limitsOf(queue)) {
    const above = `more than the capability of ${which}, which is ${String(limit)}`;
    const remedy = `Raise the capability of queue ${queue.name}, request less, or use another queue.`;
    const needed = leastNeeded(group, pods, resource);
    if (quantity(needed) > quantity(limit))
      return {
        what: `it needs ${String(needed)} ${resource} at once, ${above}`,
        nextStep: `The job is larger than its queue. ${remedy}`,
      };
    const total = pods.reduce((sum, pod) => sum + (pod.gpuResource === resource ? pod.gpus : 0), 0);
    if (!isUnadmitted(group) && total > quantity(limit))
      return { what: `its pods ask for ${total} ${resource}, ${above}`, nextStep: `Its pods cannot all run at once. ${remedy}` };
  }
  return undefined;
}

const isUnadmitted = (group: KubeObject): boolean => (text(fields(group.status).phase) ?? 'Pending') === 'Pending';

export function waitsInQueue(job: Pick<Members, 'children'>): boolean {
  const group = podGroupIn(job);
  return group !== undefined && isUnadmitted(group);
}

function admissionBar({ name, state = 'Open' }: VolcanoQueue, all: Iterable<VolcanoQueue>): Bar | undefined {
  if (state !== 'Open')
    return {
      what: `queue ${name} is ${state}, not Open`,
      nextStep: 'A closed queue admits no job. Have it opened, or use another queue.',
    };
  const child = [...all].find(({ parent }) => parent === name);
  return (
    child && {
      what: `queue ${name} has child queues, and in a hierarchy only a leaf queue admits jobs`,
      nextStep: `Submit the job to a leaf queue. One child is ${child.name}.`,
    }
  );
}

export function queueBarOf(job: Queued): Bar | undefined {
  const { queues } = job;
  const group = queues && podGroupIn(job);
  if (!queues || !group) return undefined;
  const pods = job.pods.filter(isActive);
  if (pods.every(({ node }) => node) && (job.pods.length > 0 || !isUnadmitted(group))) return undefined;
  const name = queueNameOf(group);
  const own = queues.get(name);
  if (!own) return { what: `queue ${name} does not exist`, nextStep: "Create that Queue, or correct the job's queue name." };
  const refusal = isUnadmitted(group) ? admissionBar(own, queues.values()) : undefined;
  if (refusal) return refusal;
  // A Set also ends a cycle of parents.
  const line = new Set([own]);
  for (const queue of line) {
    const bar = capabilityBar(queue, `${queue === own ? '' : 'parent '}queue ${queue.name}`, group, pods);
    if (bar) return bar;
    line.add(queues.get(queue.parent ?? '') ?? own);
  }
  return undefined;
}
