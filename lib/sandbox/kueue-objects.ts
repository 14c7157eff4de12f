// Kueue's objects, in v1beta2 as its controllers write them. A queue covers only GPUs, of one flavor.
import { createHash } from 'node:crypto';
import { type KubeflowJob, replicaSpecsOf } from './kubeflow-jobs';
import { type Condition, controlledBy, GPU, GPU_MODEL, gpusOf, type KubeObject, type PodTemplate, timestamp } from './objects';

export const KUEUE = 'kueue.x-k8s.io';
export const QUEUE_LABEL = `${KUEUE}/queue-name`;
export const PRIORITY_LABEL = `${KUEUE}/priority-class`;
export const IN_USE = `${KUEUE}/resource-in-use`;

const apiVersion = `${KUEUE}/v1beta2`;

/** By the name of the WorkloadPriorityClass. */
const PRIORITIES: Record<string, number> = { urgent: 1000, standard: 100 };

interface PodSet {
  name: string;
  count: number;
  template: PodTemplate;
}

export interface Workload extends KubeObject {
  spec: { active?: boolean; queueName: string; priority: number; podSets: PodSet[]; [field: string]: unknown };
  status?: {
    admission?: { clusterQueue: string; podSetAssignments: object[] };
    conditions?: Condition[];
    [field: string]: unknown;
  };
}

export interface ClusterQueue extends KubeObject {
  spec: {
    cohortName?: string;
    queueingStrategy: 'StrictFIFO' | 'BestEffortFIFO';
    resourceGroups: {
      coveredResources: string[];
      flavors: { name: string; resources: { name: string; nominalQuota: string }[] }[];
    }[];
    [field: string]: unknown;
  };
}

export interface LocalQueue extends KubeObject {
  spec: { clusterQueue: string };
}

export interface QueueOutline {
  name: string;
  flavor: string;
  gpus: number;
  cohort?: string;
  isStrict?: boolean;
  /** Each is `NAMESPACE/NAME`. */
  localQueues: string[];
  admissionCheck?: string;
}

export function resourceFlavor(name: string, model: string): KubeObject {
  return { apiVersion, kind: 'ResourceFlavor', metadata: { name }, spec: { nodeLabels: { [GPU_MODEL]: model } } };
}

/** A ClusterQueue and its LocalQueues. The stand-in writes their status. */
export function queues({ name, flavor, gpus, cohort, isStrict, localQueues, admissionCheck }: QueueOutline): KubeObject[] {
  const clusterQueue: ClusterQueue = {
    apiVersion,
    kind: 'ClusterQueue',
    metadata: { name },
    spec: {
      cohortName: cohort,
      queueingStrategy: isStrict ? 'StrictFIFO' : 'BestEffortFIFO',
      namespaceSelector: {},
      resourceGroups: [
        { coveredResources: [GPU], flavors: [{ name: flavor, resources: [{ name: GPU, nominalQuota: String(gpus) }] }] },
      ],
      preemption: { reclaimWithinCohort: 'Never', withinClusterQueue: 'Never', borrowWithinCohort: { policy: 'Never' } },
      admissionChecksStrategy: admissionCheck && { admissionChecks: [{ name: admissionCheck }] },
      stopPolicy: 'None',
    },
  };
  const local = (id: string): LocalQueue => {
    const [namespace, localName = ''] = id.split('/');
    return { apiVersion, kind: 'LocalQueue', metadata: { namespace, name: localName }, spec: { clusterQueue: name } };
  };
  return [clusterQueue, ...localQueues.map(local)];
}

function podSetsOf(job: KubeObject): PodSet[] {
  if (job.kind !== 'Job')
    return replicaSpecsOf(job as KubeflowJob).map(([type, { replicas = 1, template }]) => ({
      name: type.toLowerCase(),
      count: replicas,
      template,
    }));
  const { parallelism = 1, template } = job.spec as { parallelism?: number; template: PodTemplate };
  return [{ name: 'main', count: parallelism, template: { spec: template.spec } }];
}

/** For a Kubeflow job or a batch Job that has the queue's label. */
export function workloadFor(job: KubeObject): Workload {
  const { namespace, name, uid = '', labels = {} } = job.metadata;
  const hash = createHash('sha1').update(uid).digest('hex').slice(0, 5);
  const className = labels[PRIORITY_LABEL];
  return {
    apiVersion,
    kind: 'Workload',
    metadata: {
      namespace,
      name: `${job.kind.toLowerCase()}-${name}-${hash}`,
      labels: { [`${KUEUE}/job-uid`]: uid },
      finalizers: [IN_USE],
      ownerReferences: controlledBy(job),
    },
    spec: {
      active: true,
      queueName: labels[QUEUE_LABEL] ?? '',
      priority: PRIORITIES[className ?? ''] ?? 0,
      priorityClassRef: className && { group: KUEUE, kind: 'WorkloadPriorityClass', name: className },
      podSets: podSetsOf(job),
    },
  };
}

const gpusOfSet = ({ count, template }: PodSet): number => count * gpusOf(template);

export const gpusAskedBy = ({ spec }: Workload): number => spec.podSets.reduce((sum, set) => sum + gpusOfSet(set), 0);

type Change = [type: string, holds: boolean, reason: string, message: string];

/** A condition that keeps its status keeps its time. */
export function withConditions({ status }: Workload, changes: Change[], at = Date.now()): NonNullable<Workload['status']> {
  const before = status?.conditions ?? [];
  const changed = changes.map(([type, holds, reason, message]): Condition => {
    const now = { type, status: holds ? 'True' : 'False', reason, message };
    const same = before.find((one) => one.type === type && one.status === now.status);
    return { ...now, lastTransitionTime: same?.lastTransitionTime ?? timestamp(at) };
  });
  return { ...status, conditions: [...before.filter(({ type }) => !changed.some((one) => one.type === type)), ...changed] };
}

export function admittedStatus(workload: Workload, clusterQueue: string, flavor: string, at?: number): Workload['status'] {
  const podSetAssignments = workload.spec.podSets.map((set) => ({
    name: set.name,
    count: set.count,
    flavors: { [GPU]: flavor },
    resourceUsage: { [GPU]: String(gpusOfSet(set)) },
  }));
  const changes: Change[] = [
    ['QuotaReserved', true, 'QuotaReserved', `Quota reserved in ClusterQueue ${clusterQueue}`],
    ['Admitted', true, 'Admitted', 'The workload is admitted'],
  ];
  if (workload.status?.conditions?.some(({ type }) => type === 'Evicted'))
    changes.push(['Evicted', false, 'QuotaReserved', 'Previously: The workload is deactivated']);
  return {
    ...withConditions(workload, changes, at),
    resourceRequests: undefined,
    admission: { clusterQueue, podSetAssignments },
  };
}

/** It names the first pod set that the `available` GPUs do not cover. */
export function refusedStatus(workload: Workload, flavor: string, available: number, at?: number): Workload['status'] {
  const { podSets } = workload.spec;
  let left = available;
  const short = podSets.find((set) => (left -= gpusOfSet(set)) < 0);
  const message = `couldn't assign flavors to pod set ${short?.name}: insufficient unused quota for ${GPU} in flavor ${flavor}, ${-left} more needed`;
  return {
    ...withConditions(workload, [['QuotaReserved', false, 'Pending', message]], at),
    resourceRequests: podSets.map((set) => ({ name: set.name, resources: { [GPU]: String(gpusOfSet(set)) } })),
  };
}
