import { randomUUID } from 'node:crypto';
import { podTemplate } from '../kubeflow-jobs';
import { eventOn, GPU, type KubeObject, MINUTE, type Pod, type PodTemplate, timestamp } from '../objects';
import { runningStatus } from '../pod-status';
import { podGroupFor, podsFor, statusWith, type VolcanoJob } from '../stand-ins/volcano-job';
import { joinScenes, type Scene, sceneOf } from './scene';

/** The stand-in writes its status. */
export function volcanoQueue(name: string, deserved: number, capability: number): KubeObject {
  const spec = {
    parent: 'root',
    weight: 1,
    reclaimable: true,
    deserved: { [GPU]: String(deserved) },
    capability: { [GPU]: String(capability) },
  };
  return { apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'Queue', metadata: { name }, spec };
}

export function volcanoJob(namespace: string, name: string, queue: string, workers: number, template: PodTemplate): VolcanoJob {
  const tasks = Object.entries({ master: 1, worker: workers }).map(([task, replicas]) => ({ name: task, replicas, template }));
  const spec = { schedulerName: 'volcano', queue, minAvailable: 1 + workers, maxRetry: 3, tasks };
  return { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata: { namespace, name }, spec };
}

/** Without nodes, it waits for its queue and has no pods yet. */
function inQueue(name: string, at: number, nodes: string[] = []): Scene {
  const template = podTemplate('trainer', 'robotics/trainer', 8);
  const job = volcanoJob('robotics', name, 'simulation', 1, template);
  const [uid, creationTimestamp] = [randomUUID(), timestamp(at)];
  Object.assign(job.metadata, { uid, creationTimestamp });
  const wanted = podsFor(job);
  const pods = wanted.slice(0, nodes.length).map((pod, index): Pod => ({
    ...pod,
    metadata: {
      ...pod.metadata,
      uid: randomUUID(),
      creationTimestamp,
      annotations: { ...pod.metadata.annotations, 'scheduling.k8s.io/group-name': `${name}-${uid}` },
    },
    spec: { ...pod.spec, nodeName: nodes[index] },
    status: runningStatus(pod, at + 5000),
  }));
  const phase = pods.length > 0 ? 'Running' : 'Pending';
  const lastTransitionTime = creationTimestamp;
  job.status = {
    ...statusWith(job, pods, phase),
    state: { phase, lastTransitionTime },
    conditions: [{ status: phase, lastTransitionTime }],
  };
  const message = `${wanted.length}/0 tasks in gang unschedulable: pod group is not ready, ${wanted.length} minAvailable`;
  const refusal = { type: 'Unschedulable', status: 'True', reason: 'NotEnoughResources', message, lastTransitionTime };
  const group = podGroupFor(job);
  Object.assign(group.metadata, { uid: randomUUID(), creationTimestamp });
  group.status = pods.length > 0 ? { phase, running: pods.length } : { phase, conditions: [refusal] };
  const full = {
    reason: 'Unschedulable',
    message: `queue resource quota insufficient: insufficient ${GPU}`,
    source: 'volcano',
    at,
  };
  return sceneOf([job, group, ...(pods.length > 0 ? pods : [eventOn(group, full)])], { total: 500_000 });
}

/** One job runs, and leaves too little of the queue for the next. */
export function fullVolcanoQueue(nodes: string[], now: number): Scene {
  return joinScenes([
    sceneOf([volcanoQueue('simulation', 16, 24)]),
    inQueue('locomotion', now - 110 * MINUTE, nodes),
    inQueue('terrain-gen', now - 18 * MINUTE),
  ]);
}
