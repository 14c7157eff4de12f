import { groupBy } from '@/lib/util/collections';
import type { ClusterEvent, Container, Exit, Ms, Pod, PodCondition } from './objects/types';
import { latest } from './time';

/** The Job controller keeps it on a pod until it has counted the pod's end. */
export const TRACKING_FINALIZER = 'batch.kubernetes.io/job-tracking';

/** The kubelet makes up an exit with this reason and code 137 for every container of a pod that it restarts in place. */
export const RESTARTED_WITH_POD = 'RestartingAllContainers';
/** The same, for a container that was removed before the kubelet saw how it ended. */
export const LOST_CONTAINER = 'ContainerStatusUnknown';
/** The reasons of a pod that its node did not admit. */
export const REFUSED_BY_KUBELET =
  /^(OutOf|UnexpectedAdmissionError|NodeAffinity|NodeName|NodePorts|TopologyAffinityError|SMTAlignmentError|SysctlForbidden|AppArmor|PodOSNotSupported)/;

export const hasSucceeded = (pod: Pod): boolean => pod.phase === 'Succeeded';
export const hasFailed = (pod: Pod): boolean => pod.phase === 'Failed';
export const hasEnded = (pod: Pod): boolean => hasSucceeded(pod) || hasFailed(pod);
export const hasNotEnded = (pod: Pod): boolean => !hasEnded(pod);
export const isRunning = (pod: Pod): boolean => pod.phase === 'Running';
export const isPending = (pod: Pod): boolean => pod.phase === 'Pending';
export const isTerminating = (pod: Pod): boolean => pod.deletionAt !== undefined;
export const isNotTerminating = (pod: Pod): boolean => pod.deletionAt === undefined;
export const isActive = (pod: Pod): boolean => hasNotEnded(pod) && isNotTerminating(pod);
export const occupiesNode = (pod: Pod): boolean => pod.node !== undefined && hasNotEnded(pod);
/** What a claim holds shows only once it is allocated. */
export const mayHoldAccelerators = (pod: Pod): boolean => pod.gpus > 0 || pod.claimNames !== undefined;
export const isReady = (pod: Pod): boolean => podCondition(pod, 'Ready')?.holds === true;

export function podCondition(pod: Pod, type: string): PodCondition | undefined {
  for (const condition of pod.conditions) if (condition.type === type) return condition;
  return undefined;
}

/** A ResourceClaim that several pods share counts once. */
export function gpusHeldBy(pods: readonly Pod[]): number {
  const counted = new Set<string>();
  let total = 0;
  for (const { gpus, claimed } of pods.filter(occupiesNode)) {
    total += gpus;
    if (!claimed) continue;
    for (const claim of claimed) {
      if (counted.has(claim.uid)) total -= claim.gpus;
      counted.add(claim.uid);
    }
  }
  return total;
}

export function restartsOf(pods: readonly Pod[]): number {
  return pods.reduce((sum, pod) => pod.containers.reduce((inPod, container) => inPod + container.restarts, sum), 0);
}

export function lastRestartAt(pods: readonly Pod[]): Ms | undefined {
  return latest(pods.flatMap((pod) => pod.containers.map(restartedAt)));
}

/** Only the last restart is recorded. Where the limit was reached before it, the pods' start stands in: the last would keep moving. */
export function restartLimitReachedAt(pods: readonly Pod[], limit: number): Ms | undefined {
  const earlier = pods.flatMap((pod) => pod.containers).reduce((sum, { restarts }) => sum + Math.max(0, restarts - 1), 0);
  const restarted = pods.filter((pod) => restartsOf([pod]) > 0);
  return earlier >= limit ? latest(restarted.map((pod) => pod.startedAt ?? pod.createdAt)) : lastRestartAt(pods);
}

export function restartedAt(container: Container): Ms | undefined {
  return container.restarts > 0 ? (container.startedAt ?? container.previousExit?.at) : undefined;
}

/** The container of that name, else the first in the pod's spec. */
export function trainingContainer(pod: Pod, name: string | undefined): Container | undefined {
  const byName = (wanted: string | undefined): Container | undefined =>
    pod.containers.find((container) => !container.init && container.name === wanted);
  return byName(name) ?? byName(pod.containerNames[0]);
}

/** What keeps the kubelet from making the container, where waiting will not fix it. */
export function startObstacleOf({ reason = '' }: Container): 'image' | 'config' | undefined {
  if (/ImagePull|ErrImage|InvalidImageName/.test(reason)) return 'image';
  return reason.startsWith('CreateContainer') ? 'config' : undefined;
}

export function newestTimeOn(pod: Pod): Ms | undefined {
  // Several rules ask this of every pod, so it makes no list.
  let newest = Math.max(pod.createdAt ?? 0, pod.startedAt ?? 0, pod.deletionAskedAt ?? 0);
  for (const { since = 0 } of pod.conditions) newest = Math.max(newest, since);
  for (const { startedAt = 0, exit, previousExit } of pod.containers)
    newest = Math.max(newest, startedAt, exit?.at ?? 0, previousExit?.at ?? 0);
  return newest || undefined;
}

const eventsByObject = new WeakMap<readonly ClusterEvent[], Map<string, ClusterEvent[]>>();

/** Oldest first, as a job's Events are. They are indexed once, because a job may have thousands of pods and Events. */
export function eventsAbout({ uid }: { uid: string }, events: readonly ClusterEvent[]): readonly ClusterEvent[] {
  const index = eventsByObject.get(events) ?? groupBy(events, ({ about }) => about.uid);
  eventsByObject.set(events, index);
  return index.get(uid) ?? [];
}

/** An evicted pod may have no `finishedAt`, or only its init containers'; the rest of what is known of it must date its end. */
export function endOf(pod: Pod, events: readonly ClusterEvent[]): Ms | undefined {
  const exits = pod.containers
    .filter((container) => !container.init || container.exit?.code)
    .map((container) => container.exit?.at);
  return latest(exits) ?? latest([newestTimeOn(pod), eventsAbout(pod, events).at(-1)?.lastAt]);
}

export function endsOf(pods: readonly Pod[], events: readonly ClusterEvent[]): (Ms | undefined)[] {
  return pods.map((pod) => endOf(pod, events));
}

/** It ended because it was deleted. A trainer may exit with 0 on SIGTERM, half-trained. */
export function wasStopped(pod: Pod): boolean {
  return pod.deletionAskedAt !== undefined && (endOf(pod, []) ?? 0) >= pod.deletionAskedAt;
}

/** Set if the pod's node has stopped reporting. */
export function nodeLossOf(pod: Pod): { since: Ms | undefined } | undefined {
  if (hasEnded(pod)) return undefined;
  const ready = podCondition(pod, 'Ready');
  const disruption = podCondition(pod, 'DisruptionTarget');
  const isSilent = !pod.hasReadinessGates && ready?.holds === false && podCondition(pod, 'ContainersReady')?.holds === true;
  if (isSilent || pod.reason === 'NodeLost') return { since: ready?.holds === false ? ready.since : newestTimeOn(pod) };
  return disruption?.holds && disruption.reason === 'DeletionByTaintManager' ? { since: disruption.since } : undefined;
}

const SIGNALS: Partial<Record<number, string>> = {
  126: 'its command could not be run',
  127: 'its command was not found',
  130: 'interrupted (SIGINT)',
  132: 'an illegal instruction (SIGILL)',
  134: 'aborted (SIGABRT), as on an NCCL timeout or a failed assertion',
  135: 'a bus error (SIGBUS), often from too little shared memory',
  136: 'an arithmetic fault (SIGFPE)',
  137: 'killed (SIGKILL), with no sign that memory was the cause',
  139: 'a segmentation fault (SIGSEGV)',
  143: 'asked to stop (SIGTERM)',
};

export function exitInWords({ code, reason }: Pick<Exit, 'code' | 'reason'>): string {
  if (reason === 'OOMKilled') return 'ran out of memory (OOMKilled)';
  if (reason === LOST_CONTAINER) return 'its kubelet lost track of it';
  if (reason === RESTARTED_WITH_POD) return 'restarted in place with its whole pod';
  if (reason === 'StartError' || reason === 'ContainerCannotRun') return 'its command could not be started';
  if (code === 0) return 'ended normally';
  return SIGNALS[code] ?? (code > 128 && code < 193 ? `ended by signal ${code - 128}` : 'the program reported an error');
}

/** What `kubectl get pods` shows under STATUS. */
export function kubectlStatus(pod: Pod): string {
  if (isTerminating(pod) && hasNotEnded(pod)) return pod.reason === 'NodeLost' ? 'Unknown' : 'Terminating';
  const ending = (exit: Exit): string => exit.reason ?? `ExitCode:${exit.code}`;
  const init = pod.containers.filter((container) => container.init && pod.initContainerNames.includes(container.name));
  const done = init.findIndex((container) => container.exit?.code !== 0);
  const blocker = init[done];
  if (blocker && !podCondition(pod, 'Initialized')?.holds) {
    if (blocker.exit) return `Init:${ending(blocker.exit)}`;
    return `Init:${blocker.reason && blocker.reason !== 'PodInitializing' ? blocker.reason : `${done}/${init.length}`}`;
  }
  const main = pod.containers.filter((container) => !container.init);
  const [shown] = main.flatMap((container) => (container.exit ? ending(container.exit) : (container.reason ?? [])));
  if (shown === 'Completed' && main.some((container) => container.state === 'running'))
    return isReady(pod) ? 'Running' : 'NotReady';
  if (podCondition(pod, 'PodScheduled')?.reason === 'SchedulingGated') return 'SchedulingGated';
  return shown ?? pod.reason ?? pod.phase;
}

/** One line of evidence. */
export function describePod(pod: Pod): string {
  const exit = pod.containers.find((container) => container.exit?.code)?.exit;
  const how = exit ? `, exit ${exit.code}: ${exitInWords(exit)}` : '';
  const why = pod.reason ? ` (${pod.reason})` : '';
  return `Pod ${pod.name} is ${pod.phase}${why}${isTerminating(pod) ? ' and terminating' : ''}${pod.node ? ` on ${pod.node}` : ''}${how}.`;
}

export function toIndex(digits: string | undefined): number | undefined {
  return digits !== undefined && /^\d+$/.test(digits) ? Number(digits) : undefined;
}

export function indexInName(pod: Pod): number | undefined {
  return toIndex(/-(\d+)$/.exec(pod.name)?.[1]);
}
