// Cuts a raw object down to its entry.
import { acceleratorsOf, devicesIn } from '../objects/accelerators';
import { count, fields, list, text, textOrEmpty, type Fields } from '../objects/loose';
import { CLUSTER_QUEUES, LOCAL_QUEUES, NODES, POD_GROUPS, PODS } from '../objects/resources';
import { PRIORITY_CLASSES, VOLCANO_QUEUES, WORKLOADS } from '../objects/resources';
import { uidOf } from '../objects/trim';
import type { ResourceType } from '../objects/types';
import type { Entry, Identified, NodeTraits, PriorityClass, Wish } from './entries';
import { isKeptLabel } from './placement';
import { readClusterQueue, readLocalQueue, readWorkload } from './read-kueue';
import { readPodGroup, readVolcanoQueue } from './read-volcano';

type Reader = (raw: Fields, identity: Identified, accelerators: RegExp) => Entry | undefined;

function readNode(raw: Fields, identity: Identified, accelerators: RegExp): NodeTraits | undefined {
  const { capacity, allocatable } = fields(raw.status);
  if (Object.keys(devicesIn({ ...fields(capacity), ...fields(allocatable) }, accelerators)).length === 0) return undefined;
  const { labels, annotations } = fields(raw.metadata);
  const kept = Object.entries(fields(labels)).filter(([key]) => isKeptLabel(key));
  return {
    is: 'traits',
    ...identity,
    labels: Object.fromEntries(kept.map(([key, value]) => [key, textOrEmpty(value)])),
    taints: list(fields(raw.spec).taints).map(({ key, value, effect }) => ({ key, value, effect })),
    isOversold: 'hami.io/node-nvidia-register' in fields(annotations),
  };
}

function readWish(raw: Fields, identity: Identified, accelerators: RegExp): Wish | undefined {
  const spec = fields(raw.spec);
  if (acceleratorsOf(spec, accelerators).gpus === 0) return undefined;
  const required = (kind: string): unknown => fields(fields(spec.affinity)[kind]).requiredDuringSchedulingIgnoredDuringExecution;
  return {
    is: 'wish',
    ...identity,
    priority: count(spec.priority) ?? 0,
    tolerations: list(spec.tolerations),
    selector: fields(spec.nodeSelector),
    terms: list(fields(required('nodeAffinity')).nodeSelectorTerms),
    dependsOnPods:
      list(required('podAffinity')).length + list(required('podAntiAffinity')).length > 0 ||
      list(spec.topologySpreadConstraints).some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
  };
}

const readPriorityClass = (raw: Fields, identity: Identified): PriorityClass => ({
  is: 'priorityClass',
  ...identity,
  value: count(raw.value) ?? 0,
  isDefault: raw.globalDefault === true,
});

const READERS = new Map<string, Reader>([
  [PODS.resource, readWish],
  [NODES.resource, readNode],
  [WORKLOADS.resource, readWorkload],
  [CLUSTER_QUEUES.resource, readClusterQueue],
  [LOCAL_QUEUES.resource, readLocalQueue],
  [POD_GROUPS.resource, readPodGroup],
  [VOLCANO_QUEUES.resource, readVolcanoQueue],
  [PRIORITY_CLASSES.resource, readPriorityClass],
]);

export function readEntry(raw: Fields, type: ResourceType, accelerators: RegExp): Entry | undefined {
  const read = READERS.get(type.resource);
  if (!read || (type.resource === PODS.resource && fields(raw.spec).nodeName)) return undefined;
  const metadata = fields(raw.metadata);
  const namespace = type.isClusterScoped ? '' : (text(metadata.namespace) ?? 'default');
  return read(raw, { uid: uidOf(raw, type), resource: type.resource, namespace, name: textOrEmpty(metadata.name) }, accelerators);
}
