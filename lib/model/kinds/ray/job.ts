import * as z from 'zod';
import type { Context, Family, Outcome } from '../../job';
import { fields, text } from '../../objects/loose';
import { BATCH_JOBS, resourceType } from '../../objects/resources';
import { podTemplate, readPart, timeField } from '../../objects/schema';
import type { KubeObject, Ms, Pod } from '../../objects/types';
import { isTerminating } from '../../pods';
import { assumedBatchJob, batchJobOf } from '../batch/job';
import { progressOf } from '../batch/progress';

export const RAY_CLUSTERS = resourceType('rayclusters', 'ray.io', 'RayCluster');

export const LABELS = {
  cluster: 'ray.io/cluster',
  nodeType: 'ray.io/node-type',
  group: 'ray.io/group',
  originName: 'ray.io/originated-from-cr-name',
  originKind: 'ray.io/originated-from-crd',
};

/** Each attempt's cluster is named after the job, with five characters of Kubernetes' random alphabet. */
export const GENERATED_SUFFIX = /(-raycluster)?-[bcdfghjklmnpqrstvwxz24-9]{5}$/;

export const SUBMITTER = 'submitter';
const SUBMITTER_CONTAINER = 'ray-job-submitter';
const SUBMITTER_RETRIES = 2;

export const FAULT_TOLERANCE = 'ray.io/ft-enabled';

const clusterSpec = z.object({
  gcsFaultToleranceOptions: z.object({}).optional(),
  headGroupSpec: z.object({ template: podTemplate }).prefault({}),
  workerGroupSpecs: z
    .array(
      z.object({
        groupName: z.string(),
        replicas: z.number().default(0),
        minReplicas: z.number().default(0),
        maxReplicas: z.number().optional(),
        numOfHosts: z.number().default(1),
        suspend: z.boolean().default(false),
        template: podTemplate,
      }),
    )
    .default([]),
});

const deletionPolicy = z.object({ policy: z.string().optional() }).optional();
const deletionCondition = z.object({
  jobStatus: z.string().optional(),
  jobDeploymentStatus: z.string().optional(),
  ttlSeconds: z.number().default(0),
});

const rayJobSpec = z.object({
  rayClusterSpec: clusterSpec.prefault({}),
  clusterSelector: z.record(z.string(), z.string()).default({}),
  submissionMode: z.string().default('K8sJobMode'),
  submitterConfig: z.object({ backoffLimit: z.number().default(SUBMITTER_RETRIES) }).prefault({}),
  shutdownAfterJobFinishes: z.boolean().default(false),
  ttlSecondsAfterFinished: z.number().default(0),
  deletionStrategy: z
    .object({
      onSuccess: deletionPolicy,
      onFailure: deletionPolicy,
      deletionRules: z.array(z.object({ policy: z.string(), condition: deletionCondition })).default([]),
    })
    .optional(),
  activeDeadlineSeconds: z.number().optional(),
  preRunningDeadlineSeconds: z.number().optional(),
  backoffLimit: z.number().default(0),
  suspend: z.boolean().default(false),
  managedBy: z.string().optional(),
});

const rayJobStatus = z.object({
  jobDeploymentStatus: z.string().default(''),
  jobStatus: z.string().default(''),
  reason: z.string().optional(),
  message: z.string().optional(),
  startTime: timeField,
  endTime: timeField,
  jobStatusCheckFailureStartTime: timeField,
  rayJobInfo: z.object({ startTime: timeField, endTime: timeField }).prefault({}),
  succeeded: z.number().default(0),
  failed: z.number().default(0),
});

export interface RayJob extends Family {
  spec: z.infer<typeof rayJobSpec>;
  status: z.infer<typeof rayJobStatus>;
  endedAt?: Ms;
  cluster?: KubeObject;
  /** From the RayCluster, which an autoscaler edits. */
  layout: z.infer<typeof clusterSpec>;
  borrowsCluster: boolean;
  clusterPods: Pod[];
  /** Of an earlier attempt's cluster. */
  supersededPods: Pod[];
  submitterPods: Pod[];
  submitterContainer?: string;
  /** How the submitter ended. It only follows the log, so its exit 0 proves no success. */
  submitted?: Outcome;
}

export const clusterNameOf = ({ status }: KubeObject): string | undefined => text(fields(status).rayClusterName);

export function replicaTypeOf({ labels }: Pod): string {
  const nodeType = labels[LABELS.nodeType];
  if (nodeType === undefined) return SUBMITTER;
  return nodeType === 'head' ? 'head' : (labels[LABELS.group] ?? 'worker');
}

function sidecarOutcome(clusterPods: Pod[]): Outcome | undefined {
  const head = clusterPods.find((pod) => replicaTypeOf(pod) === 'head');
  const exit = head?.containers.find(({ name }) => name === SUBMITTER_CONTAINER)?.exit;
  return exit && { result: exit.code === 0 ? 'success' : 'failure', what: '', since: exit.at };
}

export function readRayJob(family: Family, context: Context): RayJob {
  const { job, children, pods, events } = family;
  const spec = readPart(job, 'spec', rayJobSpec);
  const status = readPart(job, 'status', rayJobStatus);
  const clusters = children.filter(({ resource }) => resource === RAY_CLUSTERS.resource);
  const cluster = clusters.find(({ deletionAt }) => deletionAt === undefined) ?? clusters[0];
  const submitterPods = pods.filter((pod) => replicaTypeOf(pod) === SUBMITTER);
  const current = clusterNameOf(job);
  const isSuperseded = (pod: Pod): boolean => isTerminating(pod) && (pod.labels[LABELS.cluster] ?? current) !== current;
  const clusterPods = pods.filter((pod) => replicaTypeOf(pod) !== SUBMITTER && !isSuperseded(pod));
  const child = children.find(({ resource }) => resource === BATCH_JOBS.resource);
  const submitter = child
    ? batchJobOf(child, submitterPods, events)
    : assumedBatchJob(job.name, spec.submitterConfig, submitterPods, events);
  const submitted = spec.submissionMode === 'SidecarMode' ? sidecarOutcome(clusterPods) : progressOf(submitter, context).outcome;
  return {
    ...family,
    spec,
    status,
    // A Complete written without endTime makes the operator panic, and then nothing is cleaned.
    endedAt: status.endTime ?? status.rayJobInfo.endTime ?? submitted?.since ?? status.startTime,
    cluster,
    layout: cluster ? readPart(cluster, 'spec', clusterSpec) : spec.rayClusterSpec,
    borrowsCluster: Object.keys(spec.clusterSelector).length > 0,
    clusterPods,
    supersededPods: pods.filter(isSuperseded),
    submitterPods,
    submitterContainer: submitter.spec.template.containerNames[0],
    submitted: submitted && {
      ...submitted,
      what: `The submitter ${submitted.result === 'success' ? 'exited with 0' : 'failed'}`,
    },
  };
}
