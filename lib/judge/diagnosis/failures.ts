// How a pod failed, as far as its own status tells.
import type { Container, Exit, Ms, Pod } from '@/lib/model/objects/types';
import { endOf, hasFailed, hasSucceeded, podCondition, trainingContainer } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { MINUTE, SECOND } from '@/lib/model/time';

/** A container that ran this long after a failure has recovered. */
const RECOVERED_AFTER = 10 * MINUTE;
/** The kubelet reports an exit a moment after the deletion that caused it. */
const OWN_DELETION_MS = SECOND;

export interface Failure {
  at?: Ms;
  container?: Container;
  exit?: Exit;
  /** The container has been restarted since. */
  isPrevious: boolean;
  /** Kubernetes evicted the pod, or lost its node. */
  taken?: { reason: string; message?: string };
}

function takenFrom(pod: Pod, { subject }: Reading): Failure | undefined {
  const disruption = podCondition(pod, 'DisruptionTarget');
  const reason = hasFailed(pod) || pod.reason === 'NodeLost' ? pod.reason : undefined;
  if (hasSucceeded(pod) || (reason === undefined && !disruption?.holds)) return undefined;
  const since = disruption?.holds ? disruption.since : undefined;
  return {
    at: since ?? endOf(pod, subject.events),
    isPrevious: false,
    taken: { reason: reason ?? disruption?.reason ?? 'Evicted', message: pod.message ?? disruption?.message },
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
  ].flatMap(({ exit: one, isPrevious }) => {
    const isDeleted = (one?.at ?? 0) > (pod.deletionAskedAt ?? Infinity) - OWN_DELETION_MS;
    return one && (one.code !== 0 || one.reason === 'OOMKilled') && !isDeleted
      ? [{ at: one.at, container, exit: one, isPrevious }]
      : [];
  });
}

/** A quick test: without it, `failuresOf` finds none. */
export const mayHaveFailed = (pod: Pod): boolean =>
  pod.reason !== undefined ||
  podCondition(pod, 'DisruptionTarget') !== undefined ||
  pod.containers.some(({ exit, previousExit }) => previousExit ?? (exit && (exit.code !== 0 || exit.reason === 'OOMKilled')));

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
