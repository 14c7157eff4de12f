// The jobs that hold Kueue's quota or wait for it.
import { randomUUID } from 'node:crypto';
import { jobCondition, type JobOutline, kubeflowJob } from '../kubeflow-jobs';
import {
  admittedStatus,
  KUEUE,
  PRIORITY_LABEL,
  QUEUE_LABEL,
  type QueueOutline,
  queues,
  refusedStatus,
  resourceFlavor,
  type Workload,
  workloadFor,
} from '../kueue-objects';
import { type KubeObject, MARKS, MINUTE, timestamp } from '../objects';
import { MODELS } from './nodes';
import { joinScenes, type Scene, sceneOf, training } from './scene';

const RESEARCH = { cohort: 'research', flavor: 'a100' };
const LANGUAGE: QueueOutline = { ...RESEARCH, name: 'language', gpus: 20, localQueues: ['llm/gpu', 'nlp-batch/gpu'] };
const AUTONOMY: QueueOutline = { ...RESEARCH, name: 'autonomy', gpus: 4, localQueues: ['robotics/gpu'] };
const PERCEPTION: QueueOutline = {
  name: 'perception',
  flavor: 'a100',
  gpus: 20,
  isStrict: true,
  localQueues: ['vision/gpu', 'video-gen/research'],
};

const createdAt = ({ metadata }: KubeObject): number => Date.parse(metadata.creationTimestamp ?? '');

export function label(object: KubeObject, labels: Record<string, string>): void {
  object.metadata.labels = { ...object.metadata.labels, ...labels };
}

/** Labels the job for its namespace's LocalQueue, and gives its Workload. */
function submit(job: KubeObject, { localQueues }: QueueOutline): Workload {
  const local = localQueues.find((id) => id.startsWith(`${job.metadata.namespace}/`));
  label(job, { [QUEUE_LABEL]: local?.split('/')[1] ?? '' });
  const workload = workloadFor(job);
  Object.assign(workload.metadata, { uid: randomUUID(), creationTimestamp: job.metadata.creationTimestamp });
  return workload;
}

export function admitted(job: KubeObject, queue: QueueOutline): Workload {
  const workload = submit(job, queue);
  return { ...workload, status: admittedStatus(workload, queue.name, queue.flavor, createdAt(job)) };
}

function refused(job: KubeObject, queue: QueueOutline, available: number): Workload {
  const workload = submit(job, queue);
  return { ...workload, status: refusedStatus(workload, queue.flavor, available, createdAt(job)) };
}

function suspendedJob(id: string, workers: number, gpus: number, at: number, priority?: string): KubeObject {
  const [namespace = '', name = ''] = id.split('/');
  const job = kubeflowJob({
    kind: 'PyTorchJob',
    namespace,
    name,
    replicas: { Worker: workers },
    gpus,
    runPolicy: { suspend: true, cleanPodPolicy: 'Running' },
    annotations: { [MARKS.driven]: 'true' },
  } satisfies JobOutline);
  Object.assign(job.metadata, { uid: randomUUID(), creationTimestamp: timestamp(at) });
  if (priority) label(job, { [PRIORITY_LABEL]: priority });
  job.status = { conditions: [jobCondition(job, 'Created', at), jobCondition(job, 'Suspended', at)], startTime: timestamp(at) };
  return job;
}

/**
 * Puts some jobs of the scene under Kueue, and adds more. `autonomy` borrows what `language` leaves unused, so `bert-ddp` waits.
 * Three jobs wait in `perception`, most of whose quota the half-scheduled `motion-dit` holds.
 */
export function withQueues(scene: Scene, now: number): Scene {
  const distill = training('llm/distill-3b', { Master: 1, Worker: 1 }, 8, now - 80 * MINUTE, ['gpu-35', 'gpu-36']);
  const all = [...scene.objects, ...distill.objects];
  const job = (name: string): KubeObject =>
    all.find((one) => one.kind.endsWith('Job') && one.metadata.name === name) as KubeObject;
  const first = suspendedJob('vision/depth-large', 2, 4, now - 9 * MINUTE, 'urgent');
  const behind = [
    suspendedJob('video-gen/upscaler', 4, 4, now - 12 * MINUTE, 'standard'),
    suspendedJob('vision/clip-probe', 2, 1, now - 6 * MINUTE),
  ];
  return joinScenes([
    scene,
    distill,
    sceneOf([
      resourceFlavor('a100', MODELS.a100),
      ...[LANGUAGE, AUTONOMY, PERCEPTION].flatMap(queues),
      admitted(job('distill-3b'), LANGUAGE),
      admitted(job('world-model'), AUTONOMY),
      refused(job('bert-ddp'), LANGUAGE, 0),
      admitted(job('motion-dit'), PERCEPTION),
      first,
      refused(first, PERCEPTION, 4),
      ...behind.flatMap((one) => [one, submit(one, PERCEPTION)]),
    ]),
  ]);
}

const DISPATCH: QueueOutline = {
  name: 'dispatch',
  flavor: 'h100',
  gpus: 32,
  localQueues: ['llm/remote'],
  admissionCheck: 'multikueue',
};
const REMOTE: QueueOutline = { name: 'remote', flavor: 'h100', gpus: 32, localQueues: ['llm/remote'] };

/** One job as MultiKueue keeps it: without pods in the manager cluster, and as a copy with pods in the worker cluster. */
export function multiKueueJob(now: number, workerCluster: string, nodes: string[]): { manager: Scene; worker: Scene } {
  const running = training('llm/moe-16b', { Master: 1, Worker: nodes.length - 1 }, 8, now - 140 * MINUTE, nodes);
  const copy = running.objects[0] as KubeObject;
  const job: KubeObject = {
    ...copy,
    metadata: { ...copy.metadata, uid: randomUUID(), annotations: undefined },
    spec: { ...(copy.spec as object), runPolicy: { managedBy: `${KUEUE}/multikueue` } },
  };
  const workload = admitted(job, DISPATCH);
  const { name, creationTimestamp: lastTransitionTime } = workload.metadata;
  const check = {
    name: 'multikueue',
    state: 'Ready',
    message: `The workload was admitted on "${workerCluster}"`,
    lastTransitionTime,
  };
  workload.status = { ...workload.status, clusterName: workerCluster, admissionChecks: [check] };

  const copied = admitted(copy, REMOTE);
  const origin = { [`${KUEUE}/multikueue-origin`]: 'multikueue' };
  copied.metadata.name = name;
  label(copied, origin);
  label(copy, { ...origin, [`${KUEUE}/prebuilt-workload-name`]: name });
  const flavor = resourceFlavor('h100', MODELS.h100);
  return {
    manager: sceneOf([flavor, ...queues(DISPATCH), job, workload]),
    worker: joinScenes([running, sceneOf([flavor, ...queues(REMOTE), copied])]),
  };
}
