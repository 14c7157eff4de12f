// Nodes, holders, queues and jobs that wait, for tests with and without an API server.
import { randomUUID } from 'node:crypto';
import { kubeflowJob, runningJob } from '../../sandbox/kubeflow-jobs';
import { controlledBy, timestamp } from '../../sandbox/objects';
import { endedStatus } from '../../sandbox/pod-status';

export const GPU = 'nvidia.com/gpu';
export const MODEL = 'nvidia.com/gpu.product';
const KUEUE = 'kueue.x-k8s.io/v1beta2';
const VOLCANO = 'scheduling.volcano.sh/v1beta1';

export const ago = (minutes) => Date.now() - minutes * 60_000;
const metadata = (namespace, name, minutes = 60) => ({
  namespace,
  name,
  uid: randomUUID(),
  creationTimestamp: timestamp(ago(minutes)),
});

export const condition = (type, status, reason, message = '', minutes = 1) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: timestamp(ago(minutes)),
});

export function node(
  name,
  { capacity = { [GPU]: 8 }, allocatable = capacity, labels = { [MODEL]: 'H100' }, ready = 'True', ...spec } = {},
) {
  const status = { capacity, allocatable, conditions: [condition('Ready', ready, 'Kubelet')] };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, spec, status };
}

/** A pod of a Deployment. */
export function server(namespace, name, nodeName, limits, phase = 'Running') {
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: metadata(namespace, `${name}-7d9f`) };
  const own = metadata(namespace, `${name}-7d9f-${randomUUID().slice(0, 5)}`);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...own, labels: { 'pod-template-hash': '7d9f' }, ownerReferences: controlledBy(owner) },
    spec: { nodeName, containers: [{ name: 'main', image: 'server', resources: { limits } }] },
    status: { phase, startTime: timestamp(ago(60)) },
  };
}

/** A job, and one pod on each of the nodes. */
export function training(namespace, name, nodes, gpus = 8) {
  const replicas = { Master: 1, ...(nodes.length > 1 && { Worker: nodes.length - 1 }) };
  const { job, pods } = runningJob({ kind: 'PyTorchJob', namespace, name, replicas, gpus }, ago(60), (index) => nodes[index]);
  return [job, ...pods];
}

/** Its master has succeeded, and its workers on these nodes run on. */
export function wasting(namespace, name, nodes, gpus = 8) {
  const [job, master, ...workers] = training(namespace, name, [nodes[0], ...nodes], gpus);
  return [job, { ...master, status: endedStatus(master, { at: ago(30) }) }, ...workers];
}

/** A job whose pods the scheduler cannot place. */
export function unschedulable(namespace, name, pods, { gpus = 8, says = `Insufficient ${GPU}`, minutes = 10, ...spec } = {}) {
  const [job, ...own] = training(namespace, name, Array(pods).fill('none'), gpus);
  const message = `0/3 nodes are available: 3 ${says}. preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.`;
  const status = { phase: 'Pending', conditions: [condition('PodScheduled', 'False', 'Unschedulable', message, minutes)] };
  const creationTimestamp = timestamp(ago(minutes));
  job.status.conditions.pop();
  return [
    job,
    ...own.map((pod) => ({
      ...pod,
      metadata: { ...pod.metadata, creationTimestamp },
      spec: { ...pod.spec, nodeName: undefined, ...spec },
      status,
    })),
  ];
}

function workload(job, gpus, minutes, spec, status) {
  const { namespace, name } = job.metadata;
  const template = {
    spec: { containers: [{ name: 'main', image: 'trainer', resources: { limits: { [GPU]: '1', cpu: '8' } } }] },
  };
  return {
    apiVersion: KUEUE,
    kind: 'Workload',
    metadata: { ...metadata(namespace, `pytorchjob-${name}`, minutes), ownerReferences: controlledBy(job) },
    spec: { queueName: 'main', podSets: [{ name: 'main', count: gpus, template }], ...spec },
    status,
  };
}

/** These objects of a job, and the Workload with which it holds quota. */
export function admitted(objects, clusterQueue, gpus, flavor = 'h100') {
  const assignment = {
    name: 'main',
    count: gpus,
    flavors: { [GPU]: flavor, cpu: flavor },
    resourceUsage: { [GPU]: String(gpus), cpu: String(8 * gpus) },
  };
  const conditions = ['QuotaReserved', 'Admitted'].map((type) => condition(type, 'True', type, '', 60));
  return [
    ...objects,
    workload(objects[0], gpus, 61, {}, { conditions, admission: { clusterQueue, podSetAssignments: [assignment] } }),
  ];
}

export const lacks = (gpus, flavor = 'h100') =>
  condition(
    'QuotaReserved',
    'False',
    'Pending',
    `couldn't assign flavors to pod set main: insufficient unused quota for ${GPU} in flavor ${flavor}, ${gpus} more needed`,
  );

/** A suspended job, and its Workload. */
export function queued(namespace, name, gpus, minutes, { conditions = [], ...spec } = {}) {
  const job = kubeflowJob({ kind: 'PyTorchJob', namespace, name, replicas: { Master: 1 }, gpus, runPolicy: { suspend: true } });
  job.metadata = metadata(namespace, name, minutes);
  job.status = { conditions: [condition('Suspended', 'True', 'PyTorchJobSuspended', '', minutes)] };
  return [job, workload(job, gpus, minutes, spec, { conditions })];
}

/** `flavors` has each one's GPUs: `{ nominalQuota, used }`, with any limits. */
export function clusterQueue(name, flavors, { pending = undefined, cpus = 10_000, ...spec } = {}) {
  const each = (resourcesOf) =>
    Object.entries(flavors).map(([flavor, quota]) => ({ name: flavor, resources: resourcesOf(quota) }));
  const quotas = each(({ used: _used, ...quota }) => [
    { name: GPU, ...quota },
    { name: 'cpu', nominalQuota: cpus },
  ]);
  const flavorsReservation = each(({ used }) => [
    { name: GPU, total: used },
    { name: 'cpu', total: 8 * used },
  ]);
  return {
    apiVersion: KUEUE,
    kind: 'ClusterQueue',
    metadata: { name, uid: `queue-${name}` },
    spec: { queueingStrategy: 'StrictFIFO', resourceGroups: [{ coveredResources: [GPU, 'cpu'], flavors: quotas }], ...spec },
    status: { flavorsReservation, pendingWorkloads: pending },
  };
}

export const localQueue = (namespace, clusterQueue, { name = 'main', ...spec } = {}) => ({
  apiVersion: KUEUE,
  kind: 'LocalQueue',
  metadata: metadata(namespace, name),
  spec: { clusterQueue, ...spec },
});

export const volcanoQueue = (name, spec, allocated) => ({
  apiVersion: VOLCANO,
  kind: 'Queue',
  metadata: { name, uid: `volcano-${name}` },
  spec,
  status: { state: 'Open', allocated: { [GPU]: allocated } },
});

export function podGroup(job, queue, gpus, phase, minutes, priorityClassName = undefined) {
  const { namespace, name } = job.metadata;
  return {
    apiVersion: VOLCANO,
    kind: 'PodGroup',
    metadata: { ...metadata(namespace, name, minutes), ownerReferences: controlledBy(job) },
    spec: { queue, priorityClassName, minMember: 1, minResources: { [GPU]: gpus, [`requests.${GPU}`]: gpus } },
    status: { phase },
  };
}
