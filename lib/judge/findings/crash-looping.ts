import type { ClusterEvent, Container, Exit, Pod } from '@/lib/model/objects/types';
import { eventsAbout, exitInWords, isActive, RESTARTED_WITH_POD, restartedAt } from '@/lib/model/pods';
import { earliest } from '@/lib/model/time';
import { counted, lineEach, podsThat } from '@/lib/util/words';
import { aboutPod, nodesOf, RECENTLY, REPEATS, type Rule } from './candidate';

interface Loop {
  pod: Pod;
  container: Container;
  exit?: Exit;
}

/** The kubelet stops a container whose probe fails, so its exit code, even 0, tells nothing. */
export function failedProbeOf(
  { pod, exit }: Pick<Loop, 'pod' | 'exit'>,
  events: readonly ClusterEvent[],
): ClusterEvent | undefined {
  const recent = eventsAbout(pod, events).filter(({ lastAt = 0 }) => lastAt >= (exit?.startedAt ?? 0));
  const failure = recent.findLast(({ reason, message }) => reason === 'Unhealthy' && /^(Liveness|Startup) probe/.test(message));
  const killing = recent.findLast(({ reason, message }) => reason === 'Killing' && /failed \w+ probe/.test(message));
  const wasStopped = killing !== undefined || [0, 137, 143].includes(exit?.code ?? -1);
  return wasStopped ? (failure ?? killing) : undefined;
}

const isInPlace = ({ exit }: Loop): boolean => exit?.reason === RESTARTED_WITH_POD;

function explain(loop: Loop, pods: Pod[], events: readonly ClusterEvent[]): { message: string; nextStep: string } {
  const { pod, exit } = loop;
  if (isInPlace(loop)) {
    return {
      message: `${podsThat(pods, 'keeps', 'keep')} restarting in place, by a RestartAllContainers rule.`,
      nextStep: "The kubelet keeps neither the real exit code nor the last run's log. Follow the log until the next restart.",
    };
  }
  const crashing = `${podsThat(pods, 'keeps', 'keep')} crashing${exit ? `, exit ${exit.code}: ${exitInWords(exit)}` : ''}.`;
  if (exit?.reason === 'OOMKilled') return { message: crashing, nextStep: "Raise the container's memory limit, or use less." };
  const probe = failedProbeOf(loop, events);
  if (probe) {
    return {
      message: `${podsThat(pods, 'is', 'are')} restarted repeatedly for a failing probe: ${probe.message}`,
      nextStep: 'Give the probe more time (failureThreshold, timeoutSeconds or a startupProbe), or fix what it checks.',
    };
  }
  if (exit?.code === 0) {
    return {
      message: `${podsThat(pods, 'exits', 'exit')} with 0, and restartPolicy ${pod.restartPolicy} keeps restarting the container.`,
      nextStep: "Set restartPolicy to Never or OnFailure in the job's pod template, and submit the job again.",
    };
  }
  if (exit?.reason === 'StartError' || exit?.reason === 'ContainerCannotRun')
    return { message: `${crashing} ${exit.message ?? ''}`.trim(), nextStep: "Correct the container's command, or its image." };
  return { message: crashing, nextStep: 'Read the log of the container that crashed.' };
}

/** During a back-off, the kubelet often shows the container as terminated, and the run before as its last state. */
function isBackingOff({ reason, exit, previousExit }: Container, pod: Pod): boolean {
  if (reason === 'CrashLoopBackOff') return true;
  if (!exit?.code || !previousExit?.code || pod.restartPolicy === 'Never') return false;
  return (exit.at ?? Infinity) - (previousExit.at ?? 0) < RECENTLY;
}

export const crashLooping: Rule = ({ subject, model, context }) => {
  const restartedTogether = new Set(model.replicas.flatMap(({ pods, restartsWithGroup }) => (restartsWithGroup ? pods : [])));
  const isLooping = (loop: Loop): boolean => {
    const { pod, container } = loop;
    if (isInPlace(loop) && restartedTogether.has(pod)) return false;
    if (isBackingOff(container, pod)) return true;
    const isDone = container.exit?.code === 0 && (container.init || pod.restartPolicy !== 'Always');
    if (container.restarts < REPEATS || isDone || restartedTogether.has(pod)) return false;
    const lastAt = restartedAt(container);
    return lastAt !== undefined && !context.clock.hasPassed(lastAt + RECENTLY);
  };
  const loops = subject.pods
    .filter((pod) => isActive(pod) && pod.containers.some((one) => one.restarts >= REPEATS || isBackingOff(one, pod)))
    .flatMap((pod) => pod.containers.map((container) => ({ pod, container, exit: container.exit ?? container.previousExit })))
    .filter(isLooping);
  const worst =
    loops.find(({ exit }) => exit?.reason === 'OOMKilled') ??
    loops.find((loop) => loop.exit?.code && !isInPlace(loop)) ??
    loops[0];
  if (!worst) return undefined;
  const pods = [...new Set(loops.map(({ pod }) => pod))];
  return {
    code: 'crash-looping',
    ...explain(worst, pods, subject.events),
    // Only the last crash is recorded. After several, the pod's start is the only bound on the time of the first.
    since: earliest(
      loops.map(({ pod, container, exit }) => (container.restarts < 2 ? exit?.at : undefined) ?? pod.startedAt ?? pod.createdAt),
    ),
    pods,
    nodes: nodesOf(pods),
    evidence: lineEach(
      loops,
      ({ pod, container }) => `In ${pod.name}, ${container.name} has restarted ${counted(container.restarts, 'time')}.`,
    ),
    rule: 'The kubelet restarts a container in its pod, so the job still says that it is running.',
    command: aboutPod(
      'logs',
      [worst.pod],
      '-c',
      worst.container.name,
      ...(isInPlace(worst) ? ['--follow'] : worst.container.exit ? [] : ['--previous']),
    ),
  };
};
