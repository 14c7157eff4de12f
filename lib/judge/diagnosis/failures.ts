// How a pod failed, as far as its status and its Events tell.
import type { ClusterEvent, Container, Exit, Ms, Pod } from '@/lib/model/objects/types';
import {
  endOf,
  hasFailed,
  hasSucceeded,
  isTerminating,
  LOST_CONTAINER,
  podCondition,
  RESTARTED_WITH_POD,
  trainingContainer,
} from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';
import { evictionsIn, isAboutPod, type Taken } from './evictions';

/** A container that ran this long after a failure has recovered. */
const RECOVERED_AFTER = 10 * MINUTE;
/** The kubelet reports an exit a moment after the deletion that caused it. */
const OWN_DELETION_MS = SECOND;
/** The cluster autoscaler reports an eviction, and then tries it for this long. */
const EVICTION_TRIED_FOR = 2 * MINUTE;

export interface Failure {
  at?: Ms;
  container?: Container;
  exit?: Exit;
  /** The container has been restarted since. */
  isPrevious: boolean;
  /** Kubernetes evicted the pod, or lost its node. */
  taken?: Taken;
}

/** Not one that the kubelet made up, or that the pod's deletion caused. */
function isOwnFailure({ code, reason, at = 0 }: Exit, { deletionAskedAt = Infinity }: Pod): boolean {
  if (reason === RESTARTED_WITH_POD || reason === LOST_CONTAINER) return false;
  return (code !== 0 || reason === 'OOMKilled') && at <= deletionAskedAt - OWN_DELETION_MS;
}

function takenFrom(pod: Pod, { subject }: Reading): Failure | undefined {
  const disruption = podCondition(pod, 'DisruptionTarget');
  const isLost = !disruption?.holds && !isTerminating(pod) && pod.containers.some(({ exit }) => exit?.reason === LOST_CONTAINER);
  const reason = hasFailed(pod) || pod.reason === 'NodeLost' ? (pod.reason ?? (isLost ? LOST_CONTAINER : undefined)) : undefined;
  // An Event names who asked for the eviction. Alone, it may be about an attempt that a PodDisruptionBudget refused.
  const goingSince = (disruption?.holds ? disruption.since : pod.deletionAskedAt) ?? Infinity;
  const isGoing = ({ lastAt = 0 }: ClusterEvent): boolean => Math.abs(goingSince - lastAt) <= EVICTION_TRIED_FOR;
  const told =
    reason === undefined
      ? evictionsIn(subject.events)
          .get(pod.name)
          ?.findLast((event) => isAboutPod(event, pod) && isGoing(event))
      : undefined;
  if (hasSucceeded(pod) || (reason === undefined && !disruption?.holds && !told)) return undefined;
  const since = disruption?.holds ? disruption.since : told?.lastAt;
  return {
    at: since ?? endOf(pod, subject.events),
    isPrevious: false,
    taken: told ?? { reason: reason ?? disruption?.reason ?? 'Evicted', message: pod.message ?? disruption?.message },
  };
}

/** The end of the time in which the job could recover: its failure, else now. */
export function hasLasted({ model, context }: Reading, startedAt: Ms | undefined, endedAt: Ms | undefined): boolean {
  if (startedAt === undefined) return false;
  const end = endedAt ?? (model.state === 'Failed' ? model.stateSince : undefined);
  return end === undefined ? context.clock.hasPassed(startedAt + RECOVERED_AFTER) : end - startedAt >= RECOVERED_AFTER;
}

function exitsOf(pod: Pod, container: Container, reading: Reading, since: Ms): Failure[] {
  const { exit, previousExit, startedAt } = container;
  const isOver = (previousExit?.at ?? 0) < since && (exit?.code === 0 || hasLasted(reading, startedAt, exit?.at));
  return [
    { exit: isOver ? undefined : previousExit, isPrevious: true },
    { exit, isPrevious: false },
  ].flatMap(({ exit: one, isPrevious }) =>
    one && isOwnFailure(one, pod) ? [{ at: one.at, container, exit: one, isPrevious }] : [],
  );
}

/** Its status alone shows a failure or an eviction. */
export const showsFailure = (pod: Pod): boolean =>
  (hasFailed(pod) && !isTerminating(pod)) ||
  pod.reason !== undefined ||
  podCondition(pod, 'DisruptionTarget') !== undefined ||
  pod.containers.some(
    ({ exit, previousExit }) => (exit && isOwnFailure(exit, pod)) || (previousExit && isOwnFailure(previousExit, pod)),
  );

/** A quick test: without it, `failuresOf` finds none. */
export const mayHaveFailed = (pod: Pod): boolean => isTerminating(pod) || showsFailure(pod);

/**
 * The failures that the pod has not recovered from, oldest first, and any after `since`. A sidecar's count only if nothing else
 * failed and it is down now.
 */
export function failuresOf(pod: Pod, containerName: string | undefined, reading: Reading, since = Infinity): Failure[] {
  if (!mayHaveFailed(pod)) return [];
  const trainer = trainingContainer(pod, containerName);
  const isNeeded = (container: Container): boolean => container === trainer || pod.initContainerNames.includes(container.name);
  const inPod = pod.containers.flatMap((container) => exitsOf(pod, container, reading, since));
  const needed = inPod.filter(({ container }) => container && isNeeded(container));
  const isDown = ({ container, isPrevious }: Failure): boolean =>
    isPrevious ? container?.state === 'waiting' || (container?.restarts ?? 0) > 2 : !container?.init;
  const exits = needed.length > 0 ? needed : inPod.filter(isDown);
  const taken = takenFrom(pod, reading);
  if (!taken) return exits;
  const last = exits.find(({ isPrevious }) => !isPrevious);
  // A pod that had failed by itself can still be marked when its node is drained.
  if (last && !pod.reason && (last.at ?? Infinity) < (taken.at ?? 0)) return exits;
  return [...exits.filter((failure) => failure !== last), { ...last, ...taken }];
}
