// Volcano's Queues and PodGroups.
import { sum } from '@/lib/util/collections';
import { devicesIn } from '../objects/accelerators';
import { fields, isBlank, list, text, time, type Fields } from '../objects/loose';
import { quantity } from '../objects/quantity';
import { reference } from '../objects/trim';
import { limitsOf } from '../queues/volcano-queue';
import type { Identified, QuotaQueue, Ticket } from './entries';

export function readPodGroup(raw: Fields, identity: Identified, accelerators: RegExp): Ticket {
  const [metadata, spec] = [fields(raw.metadata), fields(raw.spec)];
  const phase = text(fields(raw.status).phase) ?? 'Pending';
  const [owner] = list(metadata.ownerReferences);
  const queue = text(spec.queue) ?? 'default';
  // For ResourceQuotas, each amount is there again under other names.
  const least = Object.entries(phase === 'Completed' ? {} : fields(spec.minResources)).filter(
    ([resource]) => !/^(requests\.|limits\.|count\/)/.test(resource),
  );
  const usage = least.map(([resource, amount]) => ({ flavor: '', resource, amount: quantity(amount) }));
  return {
    is: 'ticket',
    ...identity,
    system: 'Volcano',
    queueName: queue,
    owner: owner && reference(owner),
    createdAt: time(metadata.creationTimestamp) ?? 0,
    priorityClass: text(spec.priorityClassName),
    requests: Object.fromEntries(usage.map(({ resource, amount }) => [resource, amount])),
    gpus: sum(Object.values(devicesIn(Object.fromEntries(least), accelerators))),
    admission: phase === 'Pending' ? undefined : { queue, usage, isPlaced: phase !== 'Inqueue' },
  };
}

export function readVolcanoQueue(raw: Fields, identity: Identified): QuotaQueue {
  const [spec, status] = [fields(raw.spec), fields(raw.status)];
  const [deserved, allocated] = [fields(spec.deserved), fields(status.allocated)];
  const limits = new Map(limitsOf({ capability: fields(spec.capability) }));
  const state = text(status.state) ?? 'Open';
  const parent = text(spec.parent);
  return {
    is: 'quotas',
    ...identity,
    system: 'Volcano',
    cohort: parent === 'root' ? undefined : parent,
    quotas: [...new Set([...limits.keys(), ...Object.keys({ ...deserved, ...allocated })])].map((resource) => ({
      flavor: '',
      resource,
      group: 0,
      nominal: resource in deserved ? quantity(deserved[resource]) : undefined,
      capability: limits.has(resource) ? quantity(limits.get(resource)) : undefined,
      used: status.allocated ? quantity(allocated[resource]) : undefined,
    })),
    stopped: state === 'Open' ? undefined : `It admits nothing, as it is ${state}.`,
    hasGuarantee: !isBlank(spec.guarantee),
  };
}
