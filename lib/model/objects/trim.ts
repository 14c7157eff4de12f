// Cuts raw objects down to what the rules read, which is what lets a large fleet fit in memory.
import type { PodPhase } from '@/lib/api/jobs';
import { acceleratorsOf, allAskedBy, devicesIn } from './accelerators';
import { count, fields, isFields, list, text, time, type Fields } from './loose';
import { reportsProblem } from './node-conditions';
import { ownershipOf, type Naming } from './ownership';
import { acceleratorsAllocatedTo, claimNamesOf, isServedByDra } from './resource-claims';
import { EVENTS, NODES, PODS, RESOURCE_CLAIMS, VOLCANO_QUEUES } from './resources';
import type { SafeNames } from './safe-fields';
import type {
  ClusterEvent,
  ClusterNode,
  Container,
  Exit,
  KubeObject,
  Labels,
  Meta,
  Owner,
  Pod,
  ResourceClaim,
  ResourceType,
  Trimmed,
  VolcanoQueue,
} from './types';
import { withoutSecrets } from './without-secrets';

export interface TrimRules {
  labelKeys: ReadonlySet<string>;
  annotationKeys: readonly string[];
  safeNames: SafeNames;
  accelerators: RegExp;
  naming: Naming;
}

const PHASES: readonly PodPhase[] = ['Pending', 'Running', 'Succeeded', 'Failed', 'Unknown'];
const MAX_MESSAGE_LENGTH = 4096;
const NONE: readonly string[] = [];
const SHM_PATH = /^\/dev\/shm\/?$/;

function message(value: unknown): string | undefined {
  const whole = text(value);
  // A slice would keep the whole string alive; a join makes a copy.
  return whole && whole.length > MAX_MESSAGE_LENGTH ? [whole.slice(0, MAX_MESSAGE_LENGTH), '…'].join('') : whole;
}

export function reference(raw: Fields): Owner {
  return {
    apiVersion: text(raw.apiVersion) ?? '',
    kind: text(raw.kind) ?? '',
    name: text(raw.name) ?? '',
    uid: text(raw.uid) ?? '',
  };
}

function labelsOf(metadata: Fields, rules: TrimRules): Labels {
  const kept: Record<string, string> = {};
  const labels = fields(metadata.labels);
  for (const key in labels) {
    const value = labels[key];
    if (rules.labelKeys.has(key) && (typeof value === 'string' || typeof value === 'number')) kept[key] = String(value);
  }
  const annotations = fields(metadata.annotations);
  for (const key of rules.annotationKeys) {
    const value = text(annotations[key]);
    if (value) kept[key] ??= value;
  }
  return kept;
}

/** An object written by hand has no uid; its name then stands in. */
export function uidOf(raw: Fields, type: ResourceType): string {
  const metadata = fields(raw.metadata);
  return text(metadata.uid) ?? `${text(metadata.namespace) ?? 'default'}/${type.resource}/${text(metadata.name) ?? ''}`;
}

function metaOf(raw: Fields, type: ResourceType, apiVersion: string, rules: TrimRules): Meta {
  const metadata = fields(raw.metadata);
  const owner = list(metadata.ownerReferences).find((candidate) => candidate.controller === true);
  return {
    resource: type.resource,
    kind: type.kind,
    apiVersion,
    uid: uidOf(raw, type),
    namespace: text(metadata.namespace) ?? 'default',
    name: text(metadata.name) ?? '',
    resourceVersion: text(metadata.resourceVersion),
    // Protobuf writes 0 where JSON writes nothing.
    generation: count(metadata.generation) || undefined,
    createdAt: time(metadata.creationTimestamp),
    deletionAt: time(metadata.deletionTimestamp),
    owner: owner && reference(owner),
    labels: labelsOf(metadata, rules),
    finalizers: Array.isArray(metadata.finalizers) ? metadata.finalizers.flatMap((name) => text(name) ?? []) : NONE,
  };
}

function exitOf(state: unknown): Exit | undefined {
  const { terminated } = fields(state);
  if (!isFields(terminated)) return undefined;
  return {
    code: count(terminated.exitCode) ?? 0,
    reason: text(terminated.reason),
    message: message(terminated.message),
    startedAt: time(terminated.startedAt),
    at: time(terminated.finishedAt),
  };
}

function containerOf(status: Fields, init: boolean): Container {
  const { waiting, running } = fields(status.state);
  const exit = exitOf(status.state);
  return {
    name: text(status.name) ?? '',
    init,
    state: exit ? 'terminated' : running ? 'running' : 'waiting',
    reason: text(fields(waiting).reason),
    message: message(fields(waiting).message),
    startedAt: exit?.startedAt ?? time(fields(running).startedAt),
    exit,
    previousExit: exitOf(status.lastState),
    restarts: count(status.restartCount) ?? 0,
  };
}

function namesOf(items: Fields[]): string[] {
  return items.map((item) => text(item.name) ?? '');
}

function mountsShm(container: Fields): boolean {
  return list(container.volumeMounts).some((mount) => SHM_PATH.test(text(mount.mountPath) ?? ''));
}

function podGroupIn({ schedulingGroup, workloadRef }: Fields): Pod['podGroup'] {
  const name = text(fields(schedulingGroup).podGroupName) ?? text(fields(workloadRef).podGroup);
  return name === undefined ? undefined : { name, workload: text(fields(workloadRef).name) };
}

function trimPod(raw: Fields, rules: TrimRules): Pod {
  const meta = metaOf(raw, PODS, 'v1', rules);
  const spec = fields(raw.spec);
  const status = fields(raw.status);
  const shutdownMs = (count(fields(raw.metadata).deletionGracePeriodSeconds) ?? 0) * 1000;
  const { gpus, resource } = acceleratorsOf(spec, rules.accelerators);
  const isFromDra = isServedByDra(resource, status);
  return {
    is: 'pod',
    sweep: rules.naming.sweep.map((key) => text(fields(fields(raw.metadata).labels)[key])).find(Boolean),
    ...meta,
    node: text(spec.nodeName),
    ip: text(status.podIP),
    schedulerName: text(spec.schedulerName),
    schedulingGates: spec.schedulingGates ? namesOf(list(spec.schedulingGates)) : NONE,
    podGroup: podGroupIn(spec),
    hasShmVolume: list(spec.containers).some(mountsShm),
    gpus,
    gpuResource: isFromDra ? undefined : resource,
    requests: resource === undefined ? undefined : allAskedBy(spec),
    draResource: isFromDra ? resource : undefined,
    claimNames: list(spec.resourceClaims).length > 0 ? claimNamesOf(spec, status) : undefined,
    restartPolicy: text(spec.restartPolicy) ?? 'Always',
    hasReadinessGates: list(spec.readinessGates).length > 0,
    containerNames: namesOf(list(spec.containers)),
    initContainerNames: namesOf(list(spec.initContainers).filter((container) => container.restartPolicy !== 'Always')),
    phase: PHASES.find((phase) => phase === (status.phase || 'Pending')) ?? 'Unknown',
    reason: text(status.reason),
    message: message(status.message),
    startedAt: time(status.startTime),
    deletionAskedAt: meta.deletionAt && meta.deletionAt - shutdownMs,
    conditions: list(status.conditions).map((condition) => ({
      type: text(condition.type) ?? '',
      holds: condition.status === 'True',
      reason: text(condition.reason),
      message: message(condition.message),
      since: time(condition.lastTransitionTime),
    })),
    containers: list(status.initContainerStatuses)
      .map((container) => containerOf(container, true))
      .concat(list(status.containerStatuses).map((container) => containerOf(container, false))),
  };
}

/** Reads core Events and, for dumps, those of `events.k8s.io`. */
function trimEvent(raw: Fields): ClusterEvent {
  const metadata = fields(raw.metadata);
  const series = fields(raw.series);
  const firstAt =
    time(raw.firstTimestamp ?? raw.deprecatedFirstTimestamp) ?? time(raw.eventTime) ?? time(metadata.creationTimestamp);
  return {
    is: 'event',
    resource: EVENTS.resource,
    uid: uidOf(raw, EVENTS),
    namespace: text(metadata.namespace) ?? 'default',
    name: text(metadata.name) ?? '',
    resourceVersion: text(metadata.resourceVersion),
    about: reference(fields(raw.involvedObject ?? raw.regarding)),
    type: text(raw.type) ?? 'Normal',
    reason: text(raw.reason) ?? '',
    message: message(raw.message ?? raw.note) ?? '',
    source: text(fields(raw.source ?? raw.deprecatedSource).component) ?? text(raw.reportingComponent ?? raw.reportingController),
    host: text(fields(raw.source ?? raw.deprecatedSource).host),
    count: count(series.count) ?? count(raw.count ?? raw.deprecatedCount) ?? 1,
    firstAt,
    lastAt: time(series.lastObservedTime) ?? time(raw.lastTimestamp ?? raw.deprecatedLastTimestamp) ?? firstAt,
  };
}

function trimNode(raw: Fields, rules: TrimRules): ClusterNode {
  const status = fields(raw.status);
  return {
    is: 'node',
    resource: NODES.resource,
    uid: uidOf(raw, NODES),
    namespace: '',
    name: text(fields(raw.metadata).name) ?? '',
    isCordoned: fields(raw.spec).unschedulable === true,
    problems: list(status.conditions)
      .filter(reportsProblem)
      .map((condition) => ({
        type: text(condition.type) ?? '',
        status: text(condition.status) ?? 'Unknown',
        reason: text(condition.reason),
        message: message(condition.message),
        since: time(condition.lastTransitionTime),
      })),
    capacity: devicesIn(fields(status.capacity), rules.accelerators),
    allocatable: devicesIn(fields(status.allocatable), rules.accelerators),
  };
}

function trimClaim(raw: Fields, rules: TrimRules): ResourceClaim {
  const metadata = fields(raw.metadata);
  return {
    is: 'claim',
    resource: RESOURCE_CLAIMS.resource,
    uid: uidOf(raw, RESOURCE_CLAIMS),
    namespace: text(metadata.namespace) ?? 'default',
    name: text(metadata.name) ?? '',
    gpus: acceleratorsAllocatedTo(raw, rules.accelerators),
  };
}

function trimQueue(raw: Fields): VolcanoQueue {
  const { parent, capability } = fields(raw.spec);
  return {
    is: 'queue',
    resource: VOLCANO_QUEUES.resource,
    uid: uidOf(raw, VOLCANO_QUEUES),
    namespace: '',
    name: text(fields(raw.metadata).name) ?? '',
    state: text(fields(raw.status).state),
    parent: text(parent),
    capability: fields(capability),
  };
}

/** Drops nulls, and puts a few facts in place of each pod template: they are nearly all of a job's bytes. */
function slim(value: unknown, rules: TrimRules): unknown {
  if (Array.isArray(value)) return value.map((item) => slim(item, rules));
  if (!isFields(value)) return value;
  const podSpec = fields(value.spec);
  if (Array.isArray(podSpec.containers)) {
    const { gpus, resource: gpuResource } = acceleratorsOf(podSpec, rules.accelerators);
    return {
      containerNames: namesOf(list(podSpec.containers)),
      restartPolicy: text(podSpec.restartPolicy),
      terminationGracePeriodSeconds: count(podSpec.terminationGracePeriodSeconds),
      gpus,
      gpuResource,
      ...(list(podSpec.resourceClaims).length > 0 && { hasClaims: true }),
      labels: labelsOf(fields(value.metadata), rules),
    };
  }
  return Object.fromEntries(Object.entries(value).flatMap(([key, field]) => (field === null ? [] : [[key, slim(field, rules)]])));
}

function trimObject(raw: Fields, type: ResourceType, apiVersion: string, rules: TrimRules): KubeObject {
  const labels = Object.entries(fields(fields(raw.metadata).labels));
  const allLabels = Object.fromEntries(labels.map(([key, value]) => [key, String(value ?? '')]));
  const ownership = ownershipOf(fields(raw.metadata), rules.naming);
  return {
    is: 'object',
    ...metaOf(raw, type, apiVersion, rules),
    allLabels,
    ownership,
    forRecord: JSON.stringify(withoutSecrets(raw, ownership, rules)),
    spec: slim(raw.spec, rules),
    status: slim(raw.status, rules),
  };
}

export function trim(raw: Fields, type: ResourceType, apiVersion: string, rules: TrimRules): Trimmed {
  if (type.resource === PODS.resource) return trimPod(raw, rules);
  if (type.resource === EVENTS.resource) return trimEvent(raw);
  if (type.resource === NODES.resource) return trimNode(raw, rules);
  if (type.resource === RESOURCE_CLAIMS.resource) return trimClaim(raw, rules);
  if (type.resource === VOLCANO_QUEUES.resource) return trimQueue(raw);
  return trimObject(raw, type, apiVersion, rules);
}
