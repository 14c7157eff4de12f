import type { ResourceType } from './types';

export function resourceType(plural: string, group: string, kind: string): ResourceType {
  return { resource: group ? `${plural}.${group}` : plural, group, kind };
}

export const PODS = resourceType('pods', '', 'Pod');
export const EVENTS = resourceType('events', '', 'Event');
export const SERVICES = resourceType('services', '', 'Service');
export const BATCH_JOBS = resourceType('jobs', 'batch', 'Job');
export const STATEFUL_SETS = resourceType('statefulsets', 'apps', 'StatefulSet');
export const WORKLOADS = resourceType('workloads', 'kueue.x-k8s.io', 'Workload');
export const POD_GROUPS = resourceType('podgroups', 'scheduling.volcano.sh', 'PodGroup');

export const NODES: ResourceType = { ...resourceType('nodes', '', 'Node'), isOptional: true, isClusterScoped: true };
export const RESOURCE_CLAIMS: ResourceType = {
  ...resourceType('resourceclaims', 'resource.k8s.io', 'ResourceClaim'),
  isOptional: true,
};

export const VOLCANO_QUEUES: ResourceType = {
  ...resourceType('queues', 'scheduling.volcano.sh', 'Queue'),
  isOptional: true,
  isClusterScoped: true,
};

export const LOCAL_QUEUES: ResourceType = { ...resourceType('localqueues', 'kueue.x-k8s.io', 'LocalQueue'), isOptional: true };
export const CLUSTER_QUEUES: ResourceType = {
  ...resourceType('clusterqueues', 'kueue.x-k8s.io', 'ClusterQueue'),
  isOptional: true,
  isClusterScoped: true,
};
/** A PodGroup has only the name of its class. */
export const PRIORITY_CLASSES: ResourceType = {
  ...resourceType('priorityclasses', 'scheduling.k8s.io', 'PriorityClass'),
  isOptional: true,
  isClusterScoped: true,
  onlyWith: POD_GROUPS.resource,
};

/** No verdict rests on them: they show the queues, and a job's place in one. */
export const LEDGER_TYPES = [LOCAL_QUEUES, CLUSTER_QUEUES, PRIORITY_CLASSES];

/** Kueue's visibility API. Each has the subresource `pendingworkloads`. */
export const PENDING_IN_CLUSTER_QUEUE = 'clusterqueues.visibility.kueue.x-k8s.io';
export const PENDING_IN_LOCAL_QUEUE = 'localqueues.visibility.kueue.x-k8s.io';

/** They belong to no job, and say what one of any kind runs on, or may use. */
export const OPTIONAL_TYPES = [NODES, RESOURCE_CLAIMS, VOLCANO_QUEUES, ...LEDGER_TYPES];

/** Few people may list these, and few verdicts rest on them. */
export const CLUSTER_RESOURCES = [NODES.resource, VOLCANO_QUEUES.resource];

/** They say why a job of any kind waits. */
export const QUEUE_TYPES = [WORKLOADS, POD_GROUPS];

export const KUEUE_QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';

/** The annotation of a job that Kueue lets change its size, and the scheduling gate on its pods that wait for quota. */
export const KUEUE_ELASTIC = 'kueue.x-k8s.io/elastic-job';

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

export function isOfType(object: { apiVersion: string; kind: string }, type: ResourceType): boolean {
  return object.kind === type.kind && groupOf(object.apiVersion) === type.group;
}

export function splitResource(resource: string): { plural: string; group: string } {
  const [plural = '', ...group] = resource.split('.');
  return { plural, group: group.join('.') };
}
