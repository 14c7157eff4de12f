// What keeps a pod that exists from starting, in the cluster's most specific words.
import { mapDefined } from '@/lib/util/collections';
import type { Replica } from '@/lib/model/job';
import type { ClusterEvent, Ms, Pod } from '@/lib/model/objects/types';
import {
  endOf,
  eventsAbout,
  hasEnded,
  hasFailed,
  isNotTerminating,
  isPending,
  podCondition,
  REFUSED_BY_KUBELET,
  startObstacleOf,
} from '@/lib/model/pods';
import { gangMisfit } from '@/lib/model/queues/pod-group';
import type { Reading } from '@/lib/model/subject';
import { earliest, latest, MINUTE } from '@/lib/model/time';
import type { Topic } from './advice';
import { REPEATS } from './candidate';

const SETUP_FAILURE =
  /^(Failed(Mount|AttachVolume|MapVolume|CreatePodSandBox|CreatePodContainer|PrepareDynamicResources)|NetworkNotReady)$/;
/** A volume that moves between nodes can normally take this long, with one Warning. */
export const SETUP_PATIENCE = 7 * MINUTE;
const ONLY_A_TIMEOUT = /timed out waiting for the condition|context deadline exceeded/;

export interface Blocked {
  pod: Pod;
  obstacle: Exclude<Topic, 'create'> | 'schedule';
  detail: string;
  since: Ms | undefined;
  /** It only waits for the rest of its gang, so another pod has the cause. */
  isFollower?: boolean;
}

function unschedulable(pod: Pod, events: readonly ClusterEvent[], misfit: string | undefined): Blocked | undefined {
  const scheduled = podCondition(pod, 'PodScheduled');
  const reason = scheduled?.holds === false ? scheduled.reason : undefined;
  // Volcano marks a pod that only waits for the rest of its gang as Schedulable.
  const isRefused = reason === 'Unschedulable' || reason === 'Schedulable' || reason === 'SchedulerError';
  if (pod.node || !(isRefused || (misfit && reason !== 'SchedulingGated'))) return undefined;
  const inEvent = events.findLast((event) => event.reason === 'FailedScheduling')?.message;
  return {
    pod,
    obstacle: 'schedule',
    detail: scheduled?.message ?? inEvent ?? misfit ?? 'Unschedulable',
    since: scheduled?.since ?? pod.createdAt,
    isFollower: reason === 'Schedulable',
  };
}

function containerBlocked(pod: Pod, events: readonly ClusterEvent[]): Blocked | undefined {
  for (const container of pod.containers) {
    const obstacle = startObstacleOf(container);
    if (!obstacle) continue;
    const { reason = '', message, previousExit } = container;
    const since = latest([pod.startedAt, podCondition(pod, 'Initialized')?.since, previousExit?.at]) ?? pod.createdAt;
    // During a back-off, the status may no longer hold the registry's answer.
    const pullError = obstacle === 'image' ? events.findLast((event) => event.message.startsWith('Failed to pull')) : undefined;
    return { pod, obstacle, detail: pullError?.message ?? message ?? reason, since };
  }
  return undefined;
}

function setupFailed(pod: Pod, events: readonly ClusterEvent[], { context }: Reading): Blocked | undefined {
  if (!pod.node || !isPending(pod) || pod.containers.some(({ state }) => state !== 'waiting')) return undefined;
  // A later Event, such as Pulling, shows that the pod got past a failure.
  const progress = events.findLastIndex(({ reason }) => /^(Pulling|Pulled|Created|Started|SuccessfulAttachVolume)$/.test(reason));
  const failures = events.slice(progress + 1).filter(({ reason }) => SETUP_FAILURE.test(reason));
  const cause = failures.findLast(({ message }) => !ONLY_A_TIMEOUT.test(message)) ?? failures.at(-1);
  const since = earliest(failures.map(({ firstAt }) => firstAt));
  if (!cause) return undefined;
  const isLasting =
    failures.some(({ count }) => count >= REPEATS) || context.clock.hasPassed((since ?? Infinity) + SETUP_PATIENCE);
  return isLasting ? { pod, obstacle: 'config', detail: cause.message, since } : undefined;
}

function refusedByKubelet({ pods, wanted }: Replica, { subject }: Reading): Blocked[] {
  const isReplaced = pods.filter((pod) => !hasFailed(pod)).length >= Math.max(wanted, 1);
  const refused = isReplaced
    ? []
    : pods.filter((pod) => hasFailed(pod) && isNotTerminating(pod) && REFUSED_BY_KUBELET.test(pod.reason ?? ''));
  return refused.map((pod) => ({
    pod,
    obstacle: 'refused',
    detail: pod.message ? `${pod.message} (${pod.reason})` : (pod.reason ?? ''),
    since: endOf(pod, subject.events),
  }));
}

/** The pod with the most specific message comes first. */
export function blockedPodsOf(reading: Reading): Blocked[] {
  const misfit = gangMisfit(reading.subject);
  const blockOf = (pod: Pod): Blocked | undefined => {
    if (hasEnded(pod) || !isNotTerminating(pod)) return undefined;
    const events = eventsAbout(pod, reading.subject.events);
    return unschedulable(pod, events, misfit) ?? containerBlocked(pod, events) ?? setupFailed(pod, events, reading);
  };
  return reading.model.replicas
    .flatMap((replica) => [...refusedByKubelet(replica, reading), ...mapDefined(replica.pods, blockOf)])
    .sort((a, b) => Number(a.isFollower ?? false) - Number(b.isFollower ?? false));
}
