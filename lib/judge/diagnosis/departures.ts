// The pods that a job has lost: as a live view saw them last, or as their Events tell.
import type { Diagnosis } from '@/lib/api/diagnosis';
import type { Replica } from '@/lib/model/job';
import { PODS } from '@/lib/model/objects/resources';
import type { ClusterEvent, Ms, Pod } from '@/lib/model/objects/types';
import { namesPod, podToldOf } from '@/lib/model/pod-names';
import { eventsAbout, toIndex } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { earliest, latest, MINUTE, SECOND } from '@/lib/model/time';
import { groupBy } from '@/lib/util/collections';
import type { Candidate } from '../findings/candidate';
import { failedProbeOf } from '../findings/crash-looping';
import { evictionInWords, evictionsIn, isAboutPod, isNodeLoss } from './evictions';
import { trainedUntil } from './log/track';
import { failureOf, memberOf, slotOf, type Member } from './members';

/** Peers wait ten minutes in a collective, and a launcher is tried again for about as long. */
const FELT_WITHIN = 15 * MINUTE;
/** An Event is written just after what it reports, by another clock. */
const REPORTED_WITHIN = 5 * SECOND;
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

function nodeIn(events: readonly ClusterEvent[]): string | undefined {
  const assigned = events.map(({ message }) => /^Successfully assigned \S+ to (?:node )?(\S+)/.exec(message)?.[1]);
  return [...assigned, ...events.map(({ host, source }) => source === 'kubelet' && host)].find(Boolean) || undefined;
}

/** A stand-in for the pod that an Event is about. */
function memberIn(event: ClusterEvent, reading: Reading): Member {
  const { kind, job, children, wrapped = [], namespace, events } = reading.subject;
  const name = podToldOf(event) ?? '';
  const isEarlier = ({ about, firstAt = 0 }: ClusterEvent): boolean =>
    about.kind === PODS.kind && about.name === name && about.uid !== '' && firstAt < (event.lastAt ?? 0);
  const uid = (event.about.kind === PODS.kind && event.about.uid) || (events.findLast(isEarlier)?.about.uid ?? event.uid);
  const own = eventsAbout({ uid }, events);
  const naming = [{ kind, job }, ...wrapped]
    .flatMap((part) => (part.job ? part.kind.podNamings(part.job) : []))
    .find((one) => namesPod(one, name));
  const replica = replicaOfType(reading, naming?.type ?? 'pod');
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
    createdAt: earliest([event.firstAt, ...own.map(({ firstAt }) => firstAt)]),
    owner: [...children, job].find((owner) => owner?.kind !== 'PodGroup' && name.startsWith(`${owner?.name}-`)),
    node: nodeIn(own),
  };
  const index = toIndex(naming?.rest.exec(name.slice(naming.prefix.length))?.[1]);
  return { pod, type: replica.type, role: replica.role, index, container: '', failures: [] };
}

const endOf = (member: Member): Ms => failureOf(member)?.at ?? 0;

/** Those that failed or were evicted, the first to go first. */
function departuresOf(reading: Reading): Member[] {
  const { subject, context } = reading;
  const seen = (context.lostPods ?? [])
    .map((pod) => memberOf(pod, replicaOfType(reading, subject.kind.replicaTypeOf(pod)), reading))
    .filter(failureOf);
  const evictions = evictionsIn(subject.events);
  const known = groupBy(evictions.size > 0 ? [...subject.pods, ...seen.map(({ pod }) => pod)] : [], ({ name }) => name);
  const told = [...evictions].flatMap(([name, events]) =>
    events
      .filter((event) => !known.get(name)?.some((pod) => isAboutPod(event, pod)))
      .map((event) => ({ ...memberIn(event, reading), failures: [{ at: event.lastAt, isPrevious: false, taken: event }] })),
  );
  return [...seen, ...told].sort((a, b) => endOf(a) - endOf(b));
}

const troubleAt = ({ live, model, context }: Reading): Ms =>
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
  const explains = (departure: Member): boolean => {
    const at = endOf(departure);
    const { taken } = failureOf(departure) ?? {};
    // An earlier try of the same replica is over.
    const next = failed.find((one) => endOf(one) >= at || slot(one) !== slot(departure));
    const feltAt = next ? endOf(next) : stalledSince === undefined ? troubleAt(reading) : stalledSince + SHUTDOWN;
    const isOfLaterAttempt = next && next.role !== 'launcher' && (next.pod.createdAt ?? 0) > at;
    const hasOwnCause = next && failureOf(next)?.exit?.reason === 'OOMKilled';
    const isInTime =
      at >= feltAt - FELT_WITHIN && at <= feltAt + (taken && isNodeLoss(taken) ? NODE_LOSS_REPORTED_WITHIN : REPORTED_WITHIN);
    return isInTime && !isOfLaterAttempt && !hasOwnCause && trainedAt <= at + SHUTDOWN;
  };
  const explaining = departures.filter(explains);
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

const OPERATOR_DELETES = /^(SuccessfulDelete|Deleted|ExecuteAction|Stopped|Suspended)|Restart|Reset/;

type Hint = Pick<Diagnosis, 'pod' | 'node' | 'message' | 'nextStep'>;

/** For a job that failed with no pod to show why: what the Events of a pod that has gone still say. */
export function hintInEvents(reading: Reading): Hint | undefined {
  const { events, pods } = reading.subject;
  const failedAt = troubleAt(reading);
  const present = new Set(pods.flatMap(({ uid, deletionAt }) => (deletionAt === undefined ? uid : [])));
  const recent = events.filter(({ lastAt = 0 }) => lastAt >= failedAt - FELT_WITHIN);
  const ofGone = recent.filter(({ about }) => about.kind === PODS.kind && !present.has(about.uid));
  const hint = (event: ClusterEvent, did: string, nextStep: string): Hint => {
    const { name, node } = memberIn(event, reading).pod;
    return { pod: name, node, message: `${name} ${did.trim().replace(/\.$/, '')}.`, nextStep };
  };
  const probed = ofGone.findLast(({ reason, message }) => reason === 'Killing' && /failed \w+ probe/.test(message));
  if (probed) {
    const said = failedProbeOf(memberIn(probed, reading), events)?.message;
    return hint(
      probed,
      `was restarted for a failing probe, and has gone: ${said}`,
      'Give the probe more time, or fix what it checks.',
    );
  }
  const crashed = ofGone.findLast(
    ({ reason, message }) => reason === 'BackOff' && message.includes('restarting failed container'),
  );
  if (crashed) {
    const nextStep =
      'Its log went with the pod. Run the job again with restartPolicy: Never, which keeps a failed pod and its log.';
    return hint(crashed, `kept crashing, and has been deleted: ${crashed.message}`, nextStep);
  }
  const [stopped, another] = ofGone.filter(({ reason, lastAt = 0 }) => reason === 'Killing' && lastAt <= failedAt);
  const isAlone =
    stopped &&
    (!another || another.about.uid === stopped.about.uid || (another.lastAt ?? 0) > (stopped.lastAt ?? 0) + REPORTED_WITHIN);
  const byOperator = recent.some(
    ({ reason, firstAt = 0 }) => OPERATOR_DELETES.test(reason) && firstAt <= (stopped?.lastAt ?? 0) + SECOND,
  );
  if (!isAlone || byOperator || reading.model.pastExits?.length) return undefined;
  return hint(
    stopped,
    'was deleted while it ran, just before the job failed. No Event says by whom',
    "A drain and kubectl delete leave no other Event. Read its node's Events, or the API server's audit log.",
  );
}

/** An eviction may be all that these findings come from. */
const LEFT_BY_EVICTION: Candidate['code'][] = [
  'running-without-pods',
  'replica-out-of-step',
  'pod-churn',
  'completion-not-recorded',
  'stuck-transition',
  'pods-cannot-start',
  'start-stalled',
  'waiting-in-queue',
];

/** Adds the cluster's words for the last pod that was taken from the job, if the finding began then. */
export function withEviction<Finding extends Candidate & { since: Ms }>(finding: Finding, reading: Reading): Finding {
  if (!LEFT_BY_EVICTION.includes(finding.code)) return finding;
  const evicted = departuresOf(reading).filter((one) => failureOf(one)?.taken && endOf(one) >= finding.since - FELT_WITHIN);
  const member = evicted.findLast(({ role }) => role === 'leader') ?? evicted.at(-1);
  const taken = member && failureOf(member)?.taken;
  if (!taken) return finding;
  return { ...finding, evidence: [...(finding.evidence ?? []), `${member.pod.name} ${evictionInWords(taken, [member.pod])}.`] };
}
