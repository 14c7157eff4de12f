// The pods that a job has lost: as a live view saw them last, or as their Events tell.
import type { Replica } from '@/lib/model/job';
import { PODS } from '@/lib/model/objects/resources';
import type { ClusterEvent, Ms, Pod } from '@/lib/model/objects/types';
import { namesPod, podToldOf } from '@/lib/model/pod-names';
import { endOf as endOfPod, eventsAbout, hasEnded, LOST_CONTAINER, toIndex } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { latest, MINUTE, SECOND } from '@/lib/model/time';
import { groupBy, mapDefined } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import { evictionsIn, isAboutPod, isNodeLoss } from './evictions';
import { trainedUntil } from './log/track';
import { failureOf, memberOf, slotOf, type Member } from './members';

/** Peers wait ten minutes in a collective, and a launcher is tried again for about as long. */
export const FELT_WITHIN = 15 * MINUTE;
/** Gloo and the Hugging Face Trainer wait half an hour. */
const LONGEST_WAIT = 35 * MINUTE;
/** Ray, and a Job that works off a queue, fail at once for a lost worker or go on with another. */
const FELT_BY_POOL_WITHIN = 5 * MINUTE;
/** An Event is written just after what it reports, by another clock. */
export const REPORTED_WITHIN = 5 * SECOND;
/** A lost node's pods are evicted after five minutes. */
const NODE_LOSS_REPORTED_WITHIN = 6 * MINUTE;
/** A pod trains on during its shutdown period. */
const SHUTDOWN = 2 * MINUTE;

/** A wrapper puts the name of the job that it wraps before the type. */
function replicaOfType({ model: { replicas } }: Reading, type: string): Replica {
  const typed = (test: (own: string) => boolean): Replica | undefined => replicas.find((one) => test(one.type.toLowerCase()));
  const found = typed((own) => own === type.toLowerCase()) ?? typed((own) => own.endsWith(`-${type.toLowerCase()}`));
  return found ?? { type, role: 'worker', wanted: 0, pods: [], absent: 0 };
}

const NODE_IN_MESSAGE = /^(?:Successfully assigned \S+ to(?: node)?|Preempted by .{0,300} on node|pod evict\w+ from) (\S+)/;

function nodeIn(events: readonly ClusterEvent[]): string | undefined {
  const assigned = events.map(({ message }) => NODE_IN_MESSAGE.exec(message)?.[1]);
  return [...assigned, ...events.map(({ host, source }) => source === 'kubelet' && host)].find(Boolean) || undefined;
}

/** A stand-in for the pod that an Event is about. */
export function memberIn(event: ClusterEvent, reading: Reading, name = podToldOf(event) ?? ''): Member {
  const { kind, job, children, wrapped = [], namespace, events } = reading.subject;
  const isEarlier = ({ about, firstAt = 0 }: ClusterEvent): boolean =>
    about.kind === PODS.kind && about.name === name && about.uid !== '' && firstAt < (event.lastAt ?? 0);
  const uid = (event.about.kind === PODS.kind && event.about.uid) || (events.findLast(isEarlier)?.about.uid ?? event.uid);
  const own = eventsAbout({ uid }, events);
  const naming = [{ kind, job }, ...wrapped]
    .flatMap((part) => (part.job ? part.kind.podNamings(part.job) : []))
    .find((one) => namesPod(one, name));
  const replica = replicaOfType(reading, naming?.type ?? 'pod');
  const owners = [...children, ...(job ? [job] : [])].filter((one) => one.kind !== 'PodGroup' && name.startsWith(`${one.name}-`));
  const pod: Pod = {
    ...{ is: 'pod', resource: PODS.resource, apiVersion: 'v1', kind: PODS.kind, uid, namespace, name, phase: 'Failed' },
    ...{
      labels: {},
      finalizers: [],
      schedulingGates: [],
      containerNames: [],
      initContainerNames: [],
      conditions: [],
      containers: [],
    },
    ...{ hasShmVolume: false, hasReadinessGates: false, restartPolicy: 'Never', gpus: replica.pods[0]?.gpus ?? 0 },
    createdAt: own.find(({ reason }) => reason === 'Scheduled')?.firstAt,
    owner: owners.sort((a, b) => b.name.length - a.name.length)[0],
    node: nodeIn([...own, event]),
  };
  const index = toIndex(naming?.rest.exec(name.slice(naming.prefix.length))?.[1]);
  return { pod, type: replica.type, role: replica.role, namePrefix: replica.namePrefix, index, container: '', failures: [] };
}

/** A DaemonSet or a person may name a pod as the job does. It was not the job's if the job had all its pods at the time. */
export function isOfStranger({ type, pod }: Member, { firstAt = 0 }: ClusterEvent, reading: Reading): boolean {
  const { pods, wanted, startsFreely } = replicaOfType(reading, type);
  const before = firstAt - REPORTED_WITHIN;
  const wasThere = (other: Pod): boolean =>
    (other.createdAt ?? Infinity) < before &&
    other.name !== pod.name &&
    (!hasEnded(other) || (endOfPod(other, []) ?? 0) >= before);
  return !startsFreely && wanted > 0 && pods.filter(wasThere).length >= wanted;
}

const endOf = (member: Member): Ms => failureOf(member)?.at ?? 0;

export const replicaOf = (pod: Pod, reading: Reading): Replica => replicaOfType(reading, reading.subject.kind.replicaTypeOf(pod));

export const memberFor = (pod: Pod, reading: Reading): Member => memberOf(pod, replicaOf(pod, reading), reading);

/** Those that the operator deleted after they had failed. */
function exitsToldIn(reading: Reading): Member[] {
  const { kind, wrapped = [], events } = reading.subject;
  const tellers = new Set(mapDefined([{ kind }, ...wrapped], (part) => part.kind.exitToldBy));
  return [...tellers].flatMap((exitToldBy) =>
    mapDefined(events, (event) => {
      const told = exitToldBy(event);
      if (!told || told.reason === LOST_CONTAINER) return undefined;
      const { pod, ...exit } = told;
      return { ...memberIn(event, reading, pod), failures: [{ at: event.lastAt, isPrevious: false, exit }] };
    }),
  );
}

/** Those that failed or were evicted, the first to go first. */
export const departuresOf = perObject((reading: Reading): readonly Member[] => {
  const { subject, context } = reading;
  const seen = (context.lostPods ?? []).map((pod) => memberFor(pod, reading)).filter(failureOf);
  const evictions = evictionsIn(subject.events);
  const known = groupBy(evictions.size > 0 ? [...subject.pods, ...seen.map(({ pod }) => pod)] : [], ({ name }) => name);
  const told = [...evictions].flatMap(([name, events]) =>
    events
      .filter((event) => !known.get(name)?.some((pod) => isAboutPod(event, pod)))
      .flatMap((event) => {
        const member = { ...memberIn(event, reading), failures: [{ at: event.lastAt, isPrevious: false, taken: event }] };
        return isOfStranger(member, event, reading) ? [] : member;
      }),
  );
  const ended = exitsToldIn(reading).filter(
    ({ pod: { name } }) => !evictions.has(name) && !seen.some(({ pod }) => pod.name === name),
  );
  return [...seen, ...told, ...ended].sort((a, b) => endOf(a) - endOf(b));
});

export const feltWithin = ({ role, index, type }: Member, reading: Reading): number =>
  role === 'worker' && index === undefined && replicaOfType(reading, type).startsFreely ? FELT_BY_POOL_WITHIN : FELT_WITHIN;

export const troubleAt = ({ live, model, context }: Reading): Ms =>
  (live ? model.outcome?.since : model.stateSince) ?? context.clock.now;

/** Puts a pod that has gone in its replica's place, if it went just before the job's trouble began. */
export function withDepartures(members: Member[], reading: Reading, stalledSince?: Ms): Member[] {
  const { state, conditions } = reading.model;
  const isOverdue = conditions.some(({ reason, status }) => status === 'True' && reason === 'DeadlineExceeded');
  const departures = state === 'Succeeded' || isOverdue ? [] : departuresOf(reading);
  if (departures.length === 0) return members;
  const slot = (member: Member): string => `${member.type}/${slotOf(member, replicaOfType(reading, member.type))}`;
  const gone = new Set(departures.map(({ pod }) => pod.uid));
  const failed = members.filter((one) => failureOf(one)?.at && !gone.has(one.pod.uid)).sort((a, b) => endOf(a) - endOf(b));
  const trainedAt = latest(members.map(({ log }) => log && trainedUntil(log.track))) ?? 0;
  const ifItExplains = (departure: Member): Member | undefined => {
    const at = endOf(departure);
    const { taken } = failureOf(departure) ?? {};
    // An earlier try of the same replica is over.
    const next = failed.find((one) => endOf(one) >= at || slot(one) !== slot(departure));
    const feltAt = next ? endOf(next) : stalledSince === undefined ? troubleAt(reading) : stalledSince + SHUTDOWN;
    const isOfLaterAttempt = next && next.role !== 'launcher' && (next.pod.createdAt ?? 0) > at;
    const hasOwnCause = next && failureOf(next)?.exit?.reason === 'OOMKilled';
    const within = trainedAt >= at - FELT_WITHIN ? LONGEST_WAIT : feltWithin(departure, reading);
    const isInTime =
      at >= feltAt - within && at <= feltAt + (taken && isNodeLoss(taken) ? NODE_LOSS_REPORTED_WITHIN : REPORTED_WITHIN);
    const explains = isInTime && !isOfLaterAttempt && !hasOwnCause && trainedAt <= at + SHUTDOWN;
    return explains ? { ...departure, wentEarly: at < feltAt - SHUTDOWN - REPORTED_WITHIN } : undefined;
  };
  const explaining = mapDefined(departures, ifItExplains);
  // A pod that was created after another had gone belongs to a later attempt, and only the last attempt counts.
  const lastBegan = latest(explaining.map(({ pod, role }) => (role === 'launcher' ? undefined : pod.createdAt))) ?? 0;
  const bySlot = new Map(explaining.filter((one) => endOf(one) >= lastBegan - REPORTED_WITHIN).map((one) => [slot(one), one]));
  const inPlace = members.map((member) => {
    const departure = bySlot.get(slot(member));
    bySlot.delete(slot(member));
    return departure ? { ...departure, log: departure.pod.uid === member.pod.uid ? member.log : undefined } : member;
  });
  return [...inPlace, ...bySlot.values()];
}
