// Kueue's objects, in v1beta1 or v1beta2.
import { acceleratorsOf, allAskedBy } from '../objects/accelerators';
import { count, fields, list, text, textOrEmpty, time, type Fields } from '../objects/loose';
import { quantity } from '../objects/quantity';
import { reference } from '../objects/trim';
import type { Identified, LocalQueue, Quota, QuotaQueue, Ticket, Usage } from './entries';

const conditionIn = (status: Fields, type: string, is: 'True' | 'False'): Fields | undefined =>
  list(status.conditions).find((condition) => condition.type === type && condition.status === is);

const isHeld = ({ stopPolicy }: Fields): boolean => (text(stopPolicy) ?? 'None') !== 'None';

const amountOrNone = (value: unknown): number | undefined =>
  value === undefined || value === null ? undefined : quantity(value);

function asksOf(spec: Fields, status: Fields, accelerators: RegExp): Pick<Ticket, 'requests' | 'gpus' | 'hasClaims'> {
  const requests = new Map<string, number>();
  let gpus = 0;
  let hasClaims = false;
  for (const set of list(spec.podSets)) {
    const podSpec = fields(fields(set.template).spec);
    const done = list(status.reclaimablePods).find(({ name }) => name === set.name);
    const pods = Math.max(0, (count(set.count) ?? 1) - (count(done?.count) ?? 0));
    for (const [resource, amount] of Object.entries({ ...allAskedBy(podSpec), pods: 1 }))
      requests.set(resource, (requests.get(resource) ?? 0) + amount * pods);
    gpus += acceleratorsOf(podSpec, accelerators).gpus * pods;
    hasClaims ||= list(podSpec.resourceClaims).length > 0;
  }
  return { requests: Object.fromEntries(requests), gpus, hasClaims };
}

/** Kueue releases the quota of pods that are done, and leaves the admission as it was. */
function usageOf(status: Fields): Usage[] {
  return list(fields(status.admission).podSetAssignments).flatMap((assignment) => {
    const done = count(list(status.reclaimablePods).find(({ name }) => name === assignment.name)?.count) ?? 0;
    const share = Math.max(0, 1 - done / (count(assignment.count) || 1));
    return Object.entries(fields(assignment.resourceUsage)).map(([resource, amount]) => ({
      flavor: textOrEmpty(fields(assignment.flavors)[resource]),
      resource,
      amount: quantity(amount) * share,
    }));
  });
}

function asideOf(raw: Fields, refused: Fields | undefined): Ticket['aside'] {
  const status = fields(raw.status);
  if (fields(raw.spec).active === false) return { why: 'Deactivated' };
  if (fields(fields(raw.metadata).annotations)['kueue.x-k8s.io/admission-gated-by']) return { why: 'Held by an admission gate' };
  if (refused?.reason === 'OnHold' || conditionIn(status, 'WaitingForReplacementPods', 'True')) return { why: 'On hold' };
  if (conditionIn(status, 'Requeued', 'False')) return { why: 'Waits to be queued again', isCounted: true };
  return /namespace doesn't match ClusterQueue selector/.test(textOrEmpty(refused?.message))
    ? { why: 'The queue does not take its namespace', isCounted: true }
    : undefined;
}

function evictionOf(status: Fields): Pick<Ticket, 'evictedAt' | 'evictedFor'> {
  const evicted = conditionIn(status, 'Evicted', 'True');
  const evictedAt = time(evicted?.lastTransitionTime);
  if (evicted?.reason === 'PodsReadyTimeout') return { evictedAt, evictedFor: 'podsNotReady' };
  if (evicted?.reason === 'AdmissionCheck') return { evictedAt, evictedFor: 'check' };
  const isReclaimed = conditionIn(status, 'Preempted', 'True')?.reason === 'InCohortReclaimWhileBorrowing';
  return { evictedAt, evictedFor: isReclaimed ? 'reclaim' : undefined };
}

export function readWorkload(raw: Fields, identity: Identified, accelerators: RegExp): Ticket | undefined {
  const [metadata, spec, status] = [fields(raw.metadata), fields(raw.spec), fields(raw.status)];
  // Under concurrent admission the variants wait and hold quota, and their parent only mirrors them.
  const isParent = fields(metadata.labels)['kueue.x-k8s.io/concurrent-admission-parent'] === 'true';
  if (isParent || conditionIn(status, 'Finished', 'True')) return undefined;
  const owners = list(metadata.ownerReferences);
  const owner = owners.find(({ controller }) => controller === true) ?? owners[0];
  const ticket: Ticket = {
    is: 'ticket',
    ...identity,
    system: 'Kueue',
    queueName: textOrEmpty(spec.queueName),
    owner: owner && reference(owner),
    createdAt: time(metadata.creationTimestamp) ?? 0,
    priority: count(spec.priority) ?? 0,
    priorityClass: text(fields(spec.priorityClassRef).name ?? spec.priorityClassName),
    ...asksOf(spec, status, accelerators),
  };
  const queue = text(fields(status.admission).clusterQueue);
  if (queue) return ticket.gpus > 0 || ticket.hasClaims ? { ...ticket, admission: { queue, usage: usageOf(status) } } : undefined;
  const refused = conditionIn(status, 'QuotaReserved', 'False');
  return {
    ...ticket,
    ...evictionOf(status),
    aside: asideOf(raw, refused),
    // It is read in this version only from a Kueue that has no later one, and those do not break ties.
    hasNoTieBreak: textOrEmpty(raw.apiVersion).endsWith('/v1beta1') || undefined,
    refusal: text(refused?.message),
    boost: Number(fields(metadata.annotations)['kueue.x-k8s.io/priority-boost']) || undefined,
  };
}

function quotasOf(spec: Fields, status: Fields): Quota[] {
  return list(spec.resourceGroups).flatMap(({ flavors }, group) =>
    list(flavors).flatMap((flavor) => {
      const reserved = list(list(status.flavorsReservation).find(({ name }) => name === flavor.name)?.resources);
      return list(flavor.resources).map(({ name, nominalQuota, borrowingLimit, lendingLimit }) => ({
        flavor: textOrEmpty(flavor.name),
        resource: textOrEmpty(name),
        group,
        nominal: quantity(nominalQuota),
        borrowingLimit: amountOrNone(borrowingLimit),
        lendingLimit: amountOrNone(lendingLimit),
        used: amountOrNone(reserved.find((one) => one.name === name)?.total),
      }));
    }),
  );
}

function whyStopped(spec: Fields, status: Fields): string | undefined {
  if (isHeld(spec)) return `It admits nothing, as its stopPolicy is ${textOrEmpty(spec.stopPolicy)}.`;
  const inactive = conditionIn(status, 'Active', 'False');
  return inactive && `It is not active. ${textOrEmpty(inactive.message)}`.trim();
}

export function readClusterQueue(raw: Fields, identity: Identified): QuotaQueue {
  const [spec, status] = [fields(raw.spec), fields(raw.status)];
  return {
    is: 'quotas',
    ...identity,
    system: 'Kueue',
    cohort: text(spec.cohortName ?? spec.cohort),
    quotas: quotasOf(spec, status),
    stopped: whyStopped(spec, status),
    isStrict: spec.queueingStrategy === 'StrictFIFO',
    isByUsage: fields(spec.admissionScope).admissionMode === 'UsageBasedAdmissionFairSharing',
    pending: count(status.pendingWorkloads),
  };
}

export function readLocalQueue(raw: Fields, identity: Identified): LocalQueue {
  const spec = fields(raw.spec);
  return { is: 'localQueue', ...identity, clusterQueue: textOrEmpty(spec.clusterQueue), isStopped: isHeld(spec) };
}
