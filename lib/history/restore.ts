// Turns trimmed objects back into Kubernetes objects. They hold what Trainwatch reads and nothing else, and trim to the same again.
import { fields, type Fields } from '@/lib/model/objects/loose';
import type { TrimRules } from '@/lib/model/objects/trim';
import type { ClusterEvent, ClusterNode, Container, Exit, KubeObject, Meta, Pod } from '@/lib/model/objects/types';
import { iso, SECOND } from '@/lib/model/time';
import { RECORDED_TOP } from '@/lib/model/workloads/top';
import { UNNAMED_GPU } from '@/lib/sources/dumps/record';

const unlessEmpty = <T>(items: readonly T[]): readonly T[] | undefined => (items.length > 0 ? items : undefined);

/** Trimming keeps labels and annotations in one map. */
function labelsAndAnnotations({ labels, sweep }: Pod, { labelKeys, naming }: TrimRules): Fields {
  const part = (isLabel: boolean): Fields | undefined => {
    const entries = Object.entries(labels).filter(([key]) => labelKeys.has(key) === isLabel);
    if (isLabel && sweep && naming.sweep[0]) entries.push([naming.sweep[0], sweep]);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { labels: part(true), annotations: part(false) };
}

function metadataOf(meta: Meta): Fields {
  const { name, namespace, uid, resourceVersion, generation, owner } = meta;
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    generation,
    creationTimestamp: iso(meta.createdAt),
    deletionTimestamp: iso(meta.deletionAt),
    ownerReferences: owner && [{ ...owner, controller: true }],
    finalizers: unlessEmpty(meta.finalizers),
  };
}

/** Which container asked for what is not kept, so one has it all. */
function containersOf(
  names: readonly string[],
  gpus: number,
  resource = UNNAMED_GPU,
  more: Fields = {},
  main = names[0],
): Fields[] {
  const resources = gpus > 0 ? { limits: { [resource]: String(gpus) } } : undefined;
  return names.map((name) => (name === main ? { name, resources, ...more } : { name }));
}

function terminated({ code, reason, message, startedAt, at }: Exit): Fields {
  return { terminated: { exitCode: code, reason, message, startedAt: iso(startedAt), finishedAt: iso(at) } };
}

function containerStatus({ name, state, reason, message, startedAt, exit, previousExit, restarts }: Container): Fields {
  const unended = state === 'running' ? { running: { startedAt: iso(startedAt) } } : { waiting: { reason, message } };
  return {
    name,
    state: exit ? terminated(exit) : unended,
    lastState: previousExit && terminated(previousExit),
    restartCount: restarts,
  };
}

/** The pod then also says what its workload's object would. */
function asPartOf({ apiVersion, kind, name, uid }: KubeObject, pod: Pod, kept: Fields): Fields {
  return {
    labels: { ...fields(kept.labels), ...pod.profile?.labels },
    annotations: {
      ...fields(kept.annotations),
      ...pod.profile?.annotations,
      [RECORDED_TOP]: JSON.stringify({ apiVersion, kind, name, uid }),
    },
  };
}

function restorePod(pod: Pod, rules: TrimRules, outline?: KubeObject): Fields {
  const kept = labelsAndAnnotations(pod, rules);
  const gpuContainer = outline && pod.profile?.container;
  const { deletionAt, deletionAskedAt, initContainerNames, podGroup, draResource } = pod;
  const init = pod.containers.filter((container) => container.init);
  const sidecars = init.filter(({ name }) => !initContainerNames.includes(name));
  const shm = pod.hasShmVolume ? { volumeMounts: [{ mountPath: '/dev/shm' }] } : {};
  return {
    apiVersion: 'v1',
    kind: pod.kind,
    metadata: {
      ...metadataOf(pod),
      ...(outline ? asPartOf(outline, pod, kept) : kept),
      deletionGracePeriodSeconds: deletionAt && (deletionAt - (deletionAskedAt ?? deletionAt)) / SECOND,
    },
    spec: {
      nodeName: pod.node,
      schedulerName: pod.schedulerName,
      schedulingGates: unlessEmpty(pod.schedulingGates.map((name) => ({ name }))),
      schedulingGroup: podGroup && !podGroup.workload ? { podGroupName: podGroup.name } : undefined,
      workloadRef: podGroup?.workload && { name: podGroup.workload, podGroup: podGroup.name },
      restartPolicy: pod.restartPolicy,
      readinessGates: pod.hasReadinessGates ? [{}] : undefined,
      initContainers: unlessEmpty([
        ...initContainerNames.map((name) => ({ name })),
        ...sidecars.map(({ name }) => ({ name, restartPolicy: 'Always' })),
      ]),
      containers: containersOf(
        pod.containerNames,
        pod.gpus,
        pod.claimed ? undefined : (pod.gpuResource ?? draResource),
        shm,
        gpuContainer,
      ),
    },
    status: {
      phase: pod.phase,
      reason: pod.reason,
      message: pod.message,
      podIP: pod.ip,
      extendedResourceClaimStatus: draResource && { requestMappings: [{ resourceName: draResource }] },
      startTime: iso(pod.startedAt),
      conditions: pod.conditions.map(({ type, holds, reason, message, since }) => ({
        type,
        status: holds ? 'True' : 'False',
        reason,
        message,
        lastTransitionTime: iso(since),
      })),
      initContainerStatuses: unlessEmpty(init.map(containerStatus)),
      containerStatuses: pod.containers.filter((container) => !container.init).map(containerStatus),
    },
  };
}

function restoreEvent(event: ClusterEvent): Fields {
  const { name, namespace, uid, resourceVersion, type, reason, message, count } = event;
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name, namespace, uid, resourceVersion },
    involvedObject: event.about,
    type,
    reason,
    message,
    source: { component: event.source, host: event.host },
    count,
    firstTimestamp: iso(event.firstAt),
    lastTimestamp: iso(event.lastAt),
  };
}

function restoreNode({ name, uid, isCordoned, problems, capacity, allocatable }: ClusterNode): Fields {
  const conditions = problems.map(({ since, ...problem }) => ({ ...problem, lastTransitionTime: iso(since) }));
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, uid },
    spec: { unschedulable: isCordoned || undefined },
    status: { conditions, capacity, allocatable },
  };
}

/** `outline` is for the pods of a workload that is known only by them. */
export function restore(object: Pod | KubeObject | ClusterEvent | ClusterNode, rules: TrimRules, outline?: KubeObject): Fields {
  if (object.is === 'pod') return restorePod(object, rules, outline);
  if (object.is === 'event') return restoreEvent(object);
  if (object.is === 'node') return restoreNode(object);
  const { apiVersion, kind, allLabels: labels, status } = object;
  const { annotations, spec } = fields(JSON.parse(object.forRecord));
  return { apiVersion, kind, metadata: { ...metadataOf(object), labels, annotations }, spec, status };
}
