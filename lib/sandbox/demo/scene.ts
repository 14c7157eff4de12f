import { runningJob } from '../kubeflow-jobs';
import { hasEnded, isPod, type KubeObject, MARKS, type Pod } from '../objects';
import type { LogServer } from '../stand-ins/log-server';
import { type Story, trainingLog } from '../stand-ins/training-log';

/** Objects to restore, and what some of their pods print. The other pods train on. */
export interface Scene {
  objects: KubeObject[];
  stories: Map<Pod, Story>;
}

export function joinScenes(scenes: Scene[]): Scene {
  return { objects: scenes.flatMap(({ objects }) => objects), stories: new Map(scenes.flatMap(({ stories }) => [...stories])) };
}

/** With a story, all its pods tell it. */
export function sceneOf(objects: KubeObject[], story?: Story): Scene {
  return { objects, stories: new Map(story && objects.filter(isPod).map((pod) => [pod, story])) };
}

/** A PyTorchJob `NAMESPACE/NAME` that the stand-in operator runs, and then its pods. */
export function training(
  id: string,
  replicas: Record<string, number>,
  gpus: number,
  startedAt: number,
  nodes: string[],
  story?: Story,
): Scene {
  const [namespace = '', name = ''] = id.split('/');
  const { job, pods } = runningJob(
    {
      kind: 'PyTorchJob',
      namespace,
      name,
      replicas,
      gpus,
      runPolicy: { cleanPodPolicy: 'Running' },
      annotations: { [MARKS.driven]: 'true' },
    },
    startedAt,
    (index) => nodes[Math.floor((index * gpus) / 8) % nodes.length] ?? '',
  );
  return sceneOf([job, ...pods], { total: 900_000, ...story });
}

const hasRestarted = ({ status }: Pod): boolean => status?.containerStatuses?.some((one) => one.restartCount > 0) ?? false;

/** The pods that still run print no step after `stopsAt`, and by default none at all. */
export function withIdlePods(objects: KubeObject[], stopsAt = 0): Scene {
  const left = objects.filter(isPod).filter((pod) => !hasEnded(pod) && !hasRestarted(pod));
  return { objects, stories: new Map(left.map((pod) => [pod, { stopsAt }])) };
}

export function setLogs(logs: LogServer, { stories }: Scene): void {
  for (const [{ metadata }, story] of stories) {
    logs.set({ namespace: metadata.namespace ?? '', pod: metadata.name }, trainingLog(story));
  }
}
