import { randomUUID } from 'node:crypto';
import { type Condition, controlledBy, GPU, GPU_MODEL, type KubeObject, type Pod, type PodTemplate, timestamp } from './objects';
import { runningStatus } from './pod-status';

export const KUBEFLOW_KINDS = {
  PyTorchJob: { specs: 'pytorchReplicaSpecs', container: 'pytorch', restartPolicy: 'OnFailure' },
  TFJob: { specs: 'tfReplicaSpecs', container: 'tensorflow', restartPolicy: 'Never' },
  XGBoostJob: { specs: 'xgbReplicaSpecs', container: 'xgboost', restartPolicy: 'Never' },
  PaddleJob: { specs: 'paddleReplicaSpecs', container: 'paddle', restartPolicy: 'OnFailure' },
  JAXJob: { specs: 'jaxReplicaSpecs', container: 'jax', restartPolicy: 'Never' },
};

type KubeflowKind = keyof typeof KUBEFLOW_KINDS;

interface ReplicaSpec {
  replicas?: number;
  restartPolicy?: string;
  template: PodTemplate;
}

export interface RunPolicy {
  cleanPodPolicy?: string;
  suspend?: boolean;
  [field: string]: unknown;
}

export interface KubeflowStatus {
  conditions?: Condition[];
  replicaStatuses?: Record<string, { active?: number; succeeded?: number; failed?: number }>;
  startTime?: string;
  completionTime?: string;
}

export interface KubeflowJob extends KubeObject {
  kind: KubeflowKind;
  spec: { runPolicy?: RunPolicy; [field: string]: unknown };
  status?: KubeflowStatus;
}

export interface JobOutline {
  kind: KubeflowKind;
  namespace: string;
  name: string;
  /** How many of each type: `{ Master: 1, Worker: 4 }`. */
  replicas: Record<string, number>;
  /** For each pod but parameter servers. By default 1. */
  gpus?: number;
  restartPolicy?: string;
  runPolicy?: RunPolicy;
  annotations?: Record<string, string>;
  podAnnotations?: Record<string, string>;
  /** The GPU model that its pods ask for. */
  model?: string;
}

const TYPE_LABEL = 'training.kubeflow.org/replica-type';

export function podTemplate(
  container: string,
  image: string,
  gpus: number,
  annotations?: Record<string, string>,
  model?: string,
): PodTemplate {
  const limits = { cpu: '8', memory: '64Gi', ...(gpus > 0 && { [GPU]: String(gpus) }) };
  return {
    metadata: { annotations },
    spec: {
      ...(model && gpus > 0 && { nodeSelector: { [GPU_MODEL]: model } }),
      containers: [
        { name: container, image: `example.com/${image}:1.0`, command: ['python', 'train.py'], resources: { limits } },
      ],
    },
  };
}

export function kubeflowJob(outline: JobOutline): KubeflowJob {
  const { kind, namespace, name, gpus = 1, restartPolicy, runPolicy, annotations, podAnnotations, model } = outline;
  const { specs, container } = KUBEFLOW_KINDS[kind];
  const types = Object.entries(outline.replicas).map(([type, replicas]): [string, ReplicaSpec] => [
    type,
    {
      replicas,
      restartPolicy,
      template: podTemplate(container, `${namespace}/trainer`, type === 'PS' ? 0 : gpus, podAnnotations, model),
    },
  ]);
  return {
    apiVersion: 'kubeflow.org/v1',
    kind,
    metadata: { namespace, name, annotations },
    spec: { runPolicy, [specs]: Object.fromEntries(types) },
  };
}

export const replicaSpecsOf = (job: KubeflowJob): [string, ReplicaSpec][] =>
  Object.entries((job.spec[KUBEFLOW_KINDS[job.kind].specs] ?? {}) as Record<string, ReplicaSpec>);

export const restartPolicyOf = (job: KubeflowJob, spec: ReplicaSpec): string =>
  spec.restartPolicy ?? KUBEFLOW_KINDS[job.kind].restartPolicy;

/** The pods that the Training Operator makes for a job. */
export function podsFor(job: KubeflowJob): Pod[] {
  const { name, namespace } = job.metadata;
  return replicaSpecsOf(job).flatMap(([type, spec]) =>
    Array.from({ length: spec.replicas ?? 1 }, (_, index): Pod => {
      const labels = {
        ...spec.template.metadata?.labels,
        'training.kubeflow.org/job-name': name,
        'training.kubeflow.org/operator-name': `${job.kind.toLowerCase()}-controller`,
        'training.kubeflow.org/replica-index': String(index),
        [TYPE_LABEL]: type.toLowerCase(),
      };
      const { annotations } = spec.template.metadata ?? {};
      return {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: {
          name: `${name}-${type.toLowerCase()}-${index}`,
          namespace,
          labels,
          annotations,
          ownerReferences: controlledBy(job),
        },
        spec: { ...spec.template.spec, restartPolicy: restartPolicyOf(job, spec).replace('ExitCode', 'Never') },
      };
    }),
  );
}

export function jobCondition(job: KubeflowJob, type: string, at: number, what = `is ${type.toLowerCase()}`): Condition {
  const time = timestamp(at);
  const message = `${job.kind} ${job.metadata.name} ${what}.`;
  return { type, status: 'True', reason: job.kind + type, message, lastUpdateTime: time, lastTransitionTime: time };
}

/** A job that has run since `startedAt` (ms), and its pods, to be restored. */
export function runningJob(
  outline: JobOutline,
  startedAt: number,
  nodeOf: (podIndex: number) => string,
): { job: KubeflowJob; pods: Pod[] } {
  const job = kubeflowJob(outline);
  const createdAt = startedAt - 5000;
  Object.assign(job.metadata, { uid: randomUUID(), creationTimestamp: timestamp(createdAt) });
  job.status = {
    conditions: [jobCondition(job, 'Created', createdAt), jobCondition(job, 'Running', startedAt)],
    replicaStatuses: Object.fromEntries(Object.entries(outline.replicas).map(([type, active]) => [type, { active }])),
    startTime: timestamp(createdAt),
  };
  const pods = podsFor(job).map((pod, index) => ({
    ...pod,
    metadata: { ...pod.metadata, uid: randomUUID(), creationTimestamp: timestamp(createdAt + 1000) },
    spec: { ...pod.spec, nodeName: nodeOf(index) },
    status: runningStatus(pod, startedAt),
  }));
  return { job, pods };
}

export const ofType = (pods: Pod[], type: string): Pod[] =>
  pods.filter((pod) => pod.metadata.labels?.[TYPE_LABEL] === type.toLowerCase());

/** The job as its operator leaves it on recording `outcome`. */
export function finishedJob(job: KubeflowJob, pods: Pod[], outcome: Condition): KubeflowJob {
  const counts = replicaSpecsOf(job).map(([type]) => {
    const count = (phase: string): number | undefined =>
      ofType(pods, type).filter((pod) => pod.status?.phase === phase).length || undefined;
    return [type, { active: count('Running'), succeeded: count('Succeeded'), failed: count('Failed') }] as const;
  });
  const earlier = (job.status?.conditions ?? []).map((one) => (one.type === 'Running' ? { ...one, status: 'False' } : one));
  const status = { conditions: [...earlier, outcome], replicaStatuses: Object.fromEntries(counts) };
  return { ...job, status: { ...job.status, ...status, completionTime: outcome.lastTransitionTime } };
}

/** A replica has failed permanently, at `at` (ms). */
export const failedJob = (job: KubeflowJob, pods: Pod[], at: number): KubeflowJob =>
  finishedJob(job, pods, jobCondition(job, 'Failed', at, 'is failed because 1 Worker replica(s) failed'));
