import type * as k8s from '@kubernetes/client-node';
import { ANNOTATIONS } from '@/lib/api/annotations';

/** One of the library's types as JSON has it: its times are text. */
type Json<T> = T extends Date ? string : { [Field in keyof T]: Json<T[Field]> };

export type Metadata = Json<k8s.V1ObjectMeta> & { name: string };
/** With `lastUpdateTime`, as a training job's has. */
export type Condition = Json<k8s.V1DeploymentCondition>;
export type Container = k8s.V1Container;
export type Termination = Json<k8s.V1ContainerStateTerminated>;
export type ContainerState = Json<k8s.V1ContainerState>;
export type ContainerStatus = Json<k8s.V1ContainerStatus>;
export type PodStatus = Json<k8s.V1PodStatus>;
export type PodTemplate = { metadata?: Partial<Metadata>; spec: k8s.V1PodSpec };

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface Pod extends KubeObject {
  spec: k8s.V1PodSpec;
  status?: PodStatus;
}

/** The annotations by which the stand-ins are told what to do. */
export const MARKS = {
  /** On a pod. `start`: the kubelet never starts it. `all`: nor does it end it or finish its deletion. */
  hold: 'trainwatch-sandbox/hold',
  /** On a pod: it exits with 0 after this many seconds. */
  runSeconds: 'trainwatch-sandbox/run-seconds',
  /** On a job. `true`: a stand-in runs it, as its operator would. `false`: not even after a Restart or a Run Again. */
  driven: 'trainwatch-sandbox/driven',
  /** On a Volcano Job: it was stored without `maxRetry`, although a newer CRD shows a default. */
  noMaxRetry: 'trainwatch-sandbox/no-max-retry',
} as const;

const STARTED_BY_TRAINWATCH = [ANNOTATIONS.restarting, ANNOTATIONS.restartedAt, ANNOTATIONS.copyOf];

/** A stand-in also runs a job that Trainwatch has restarted or copied. */
export function isDriven({ metadata: { annotations = {} } }: KubeObject): boolean {
  const mark = annotations[MARKS.driven];
  return mark ? mark !== 'false' : STARTED_BY_TRAINWATCH.some((key) => key in annotations);
}

export const MINUTE = 60_000;

export const GPU = 'nvidia.com/gpu';
/** The label of a node that names the model of its GPUs. */
export const GPU_MODEL = 'nvidia.com/gpu.product';

export const gpusOf = ({ spec }: PodTemplate): number =>
  spec.containers.reduce((sum, { resources }) => sum + Number(resources?.limits?.[GPU] ?? 0), 0);

export const isPod = (object: KubeObject): object is Pod => object.kind === 'Pod';

export const hasEnded = (pod: Pod): boolean => pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';

export const isTrue = (conditions: Condition[] | undefined, type: string): boolean =>
  conditions?.some((condition) => condition.type === type && condition.status === 'True') ?? false;

/** Kubernetes keeps whole seconds. */
export const timestamp = (ms: number = Date.now()): string => new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');

export function annotate(object: KubeObject, name: string, value: string): void {
  object.metadata.annotations = { ...object.metadata.annotations, [name]: value };
}

export function controlledBy({ apiVersion, kind, metadata }: KubeObject): k8s.V1OwnerReference[] {
  return [{ apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true, blockOwnerDeletion: true }];
}

let eventsMade = 0;

export function eventOn(
  { apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject,
  event: { reason: string; message: string; source: string; type?: 'Normal' | 'Warning'; at?: number },
): KubeObject {
  const { reason, message, source, type = 'Normal', at = Date.now() } = event;
  const time = timestamp(at);
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name}.${at.toString(16)}${(eventsMade++).toString(16)}`, namespace, creationTimestamp: time },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    source: { component: source },
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
    reason,
    message,
    type,
  };
}
