import { type Condition, type Container, type ContainerStatus, type Pod, type PodStatus, timestamp } from './objects';

export interface Exit {
  exitCode?: number;
  /** By default `Completed` or `Error`. */
  reason?: string;
  /** The termination message. */
  message?: string;
  /** In ms; by default now. */
  at?: number;
  /** Restart the first container in place, as under `OnFailure`; the pod stays Running. */
  restart?: boolean;
}

export function runningStatus({ spec }: Pod, at: number = Date.now()): PodStatus {
  const time = timestamp(at);
  const running = ({ name, image = '' }: Container): ContainerStatus => {
    return { name, image, imageID: '', ready: true, started: true, restartCount: 0, state: { running: { startedAt: time } } };
  };
  const done = { terminated: { exitCode: 0, reason: 'Completed', startedAt: time, finishedAt: time } };
  const types = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return {
    phase: 'Running',
    startTime: time,
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: time })),
    containerStatuses: spec.containers.map(running),
    initContainerStatuses: spec.initContainers?.map((container) =>
      container.restartPolicy === 'Always' ? running(container) : { ...running(container), started: false, state: done },
    ),
  };
}

export function endedStatus(pod: Pod, { exitCode = 0, reason, message, at = Date.now(), restart }: Exit): PodStatus {
  const before = pod.status?.containerStatuses ? pod.status : runningStatus(pod, at);
  const time = timestamp(at);
  const exit = { exitCode, reason: reason ?? (exitCode === 0 ? 'Completed' : 'Error'), message, finishedAt: time };
  const ended = (container: ContainerStatus): ContainerStatus => {
    if (!container.state?.running) return container;
    return {
      ...container,
      ready: false,
      started: false,
      state: { terminated: { ...exit, startedAt: container.state.running.startedAt } },
    };
  };
  if (restart) {
    const restarted = (container: ContainerStatus): ContainerStatus => ({
      ...container,
      restartCount: container.restartCount + 1,
      lastState: ended(container).state,
      state: { running: { startedAt: time } },
    });
    return {
      ...before,
      containerStatuses: before.containerStatuses?.map((container, index) => (index ? container : restarted(container))),
    };
  }
  const unready = (condition: Condition): Condition =>
    condition.type.includes('Ready')
      ? { type: condition.type, status: 'False', reason: exitCode === 0 ? 'PodCompleted' : 'PodFailed', lastTransitionTime: time }
      : condition;
  return {
    ...before,
    phase: exitCode === 0 ? 'Succeeded' : 'Failed',
    conditions: before.conditions?.map(unready),
    containerStatuses: before.containerStatuses?.map(ended),
    initContainerStatuses: before.initContainerStatuses?.map(ended),
  };
}
