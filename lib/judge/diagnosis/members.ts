// The job's replicas, one pod for each, with what is known of how it failed and what it logged.
import { groupBy } from '@/lib/util/collections';
import type { Replica, Role } from '@/lib/model/job';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { endOf, hasEnded, hasSucceeded, isActive, trainingContainer } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { byName } from '@/lib/util/words';
import { failuresOf, hasLasted, type Failure } from './failures';
import type { PodLog } from './samples';
import type { LogTarget } from '@/lib/model/samples';

export interface Member extends Pick<Replica, 'namePrefix' | 'relaysOneError'> {
  pod: Pod;
  type: string;
  role: Role;
  index?: number;
  /** The training container. */
  container: string;
  /** Oldest first. */
  failures: Failure[];
  log?: PodLog;
  /** The pod went minutes before the job's trouble, and only the order of the two links them. */
  wentEarly?: boolean;
}

const ROLE_ORDER: Role[] = ['launcher', 'leader', 'worker', 'support'];

export const failureOf = ({ failures }: Member): Failure | undefined => failures.at(-1);

/** Retries of one index are one replica. Its newest pod stands for it, unless that is the young replacement of a failed one. */
function representative(tries: Member[], reading: Reading): Member[] {
  const newestFirst = tries.toSorted((a, b) => (b.pod.createdAt ?? 0) - (a.pod.createdAt ?? 0) || byName(b.pod, a.pod));
  const [newest, before] = newestFirst;
  if (!newest || !before || newest.failures.length > 0 || hasSucceeded(newest.pod)) return newestFirst.slice(0, 1);
  const endedAt = hasEnded(newest.pod) ? endOf(newest.pod, []) : undefined;
  return [before.failures.length > 0 && !hasLasted(reading, newest.pod.startedAt, endedAt) ? before : newest];
}

export function memberOf(pod: Pod, replica: Replica, reading: Reading, since?: Ms): Member {
  const { type, role, container, namePrefix, relaysOneError } = replica;
  return {
    pod,
    type,
    role,
    namePrefix,
    relaysOneError,
    index: reading.model.indexOf(pod),
    container: trainingContainer(pod, container)?.name ?? pod.containerNames[0] ?? '',
    failures: failuresOf(pod, container, reading, since),
  };
}

/** Within its type, it is the same for all tries of one replica. A JobSet's indexes start again in each of its Jobs. */
export const slotOf = ({ pod, index }: Pick<Member, 'pod' | 'index'>, { wanted }: Replica): string =>
  wanted === 1 ? '' : index === undefined ? pod.name : `${pod.owner?.name}/${index}`;

/**
 * In the order of their ranks. A pod that has gone since its log was read still counts.
 * Failures after `since` count even if the container has run well since.
 */
export function membersOf(reading: Reading, tails: readonly PodLog[] = [], since?: Ms): Member[] {
  const { model, subject } = reading;
  const logs = new Map(tails.map((log) => [log.pod.uid, log]));
  const present = new Set(subject.pods.map(({ uid }) => uid));
  const gone = groupBy(
    tails.flatMap(({ pod }) => (present.has(pod.uid) ? [] : pod)),
    (pod) => subject.kind.replicaTypeOf(pod).toLowerCase(),
  );
  const ofReplica = (replica: Replica): Member[] => {
    const all = [...replica.pods, ...(gone.get(replica.type.toLowerCase()) ?? [])].map((pod) =>
      Object.assign(memberOf(pod, replica, reading, since), { log: logs.get(pod.uid) }),
    );
    const slots = groupBy(all, (member) => slotOf(member, replica));
    return [...slots.values()]
      .flatMap((tries) => representative(tries, reading))
      .sort((a, b) => (a.index ?? 0) - (b.index ?? 0) || byName(a.pod, b.pod));
  };
  return model.replicas.toSorted((a, b) => ROLE_ORDER.indexOf(a.role) - ROLE_ORDER.indexOf(b.role)).flatMap(ofReplica);
}

/** For following the training: a pod that has replaced a failed one counts at once. */
export function activeMembersOf(reading: Reading): Member[] {
  const replicas = reading.model.replicas.map((replica) => {
    const active = replica.pods.filter(isActive);
    const slots = new Set(active.map((pod) => slotOf({ pod, index: reading.model.indexOf(pod) }, replica)));
    const isReplaced = (pod: Pod): boolean =>
      !isActive(pod) && slots.has(slotOf({ pod, index: reading.model.indexOf(pod) }, replica));
    return active.length === replica.pods.length ? replica : { ...replica, pods: replica.pods.filter((pod) => !isReplaced(pod)) };
  });
  return membersOf({ ...reading, model: { ...reading.model, replicas } });
}

/** Those that take part in the collectives. A Ray head with no GPU does not. */
export function trainersIn(members: readonly Member[]): Member[] {
  const trainers = members.filter(({ role }) => role === 'leader' || role === 'worker');
  return trainers.some(({ pod }) => pod.gpus > 0) ? trainers.filter(({ pod }) => pod.gpus > 0) : trainers;
}

/** The log that shows its failure, else its training container's. None if that container has never run. */
export function logTargetOf(member: Member): LogTarget | undefined {
  const { pod } = member;
  const failure = failureOf(member);
  if (failure?.container) return { pod, container: failure.container.name, previous: failure.isPrevious };
  const state = trainingContainer(pod, member.container)?.state;
  return state === 'running' || state === 'terminated' ? { pod, container: member.container, previous: false } : undefined;
}

/** Where progress is printed, likeliest first: the launcher, else rank 0, else the last rank, as Megatron does. */
export function reportersIn(members: readonly Member[]): Member[] {
  const launcher = members.find(({ role }) => role === 'launcher');
  const trainers = members.filter(({ role }) => role === 'leader' || role === 'worker');
  return launcher ? [launcher] : trainers.filter((_, place) => place === 0 || place === trainers.length - 1);
}
