// The next step for a pod that a scheduler does not place. In each table the first match wins.
import type { Pod } from '@/lib/model/objects/types';
import { restateSchedulerMessage } from '@/lib/model/queues/scheduler-message';
import { joined } from '@/lib/util/words';
import { adviceIn, type Table } from './advice';
import { adviceOnKaiLimit } from './limits';

/** A scheduler tests these before it looks at any node. */
const BEFORE_NODES: Table = [
  [
    /queue '?[\w.-]{1,253}'? (does not exist|not found)|QueueDoesNotExist/i,
    "Waiting will not help: the queue does not exist. Create it, or correct the job's queue name.",
  ],
  [
    /OverLimit|OverQuota|allowable limit|does not fit in queue|queue quota|user quota|ElasticQuota|Insufficient quotas|queue \S+ is overused/i,
    "Its queue's limit or quota holds it back, whatever the nodes have free. If the whole job fits within that, wait for other jobs to end. If not, raise it or request less.",
  ],
  [
    /enough sibling pods|less than (pgM|m)inAvailable|Not enough valid (tasks|pods)|child pod not collect enough|placed at once and has only/i,
    "Its gang needs more pods than exist. Find why the others are not created, or lower the PodGroup's minMember to the job's size.",
  ],
  [/pod ?group \S{0,300} ?(not found|does not exist)/i, 'Create the PodGroup that the pod names, or correct its name.'],
  [
    /node-pool (has \S+ resources|is topped at)/,
    'No node of the pool is large enough for one pod, even when empty. Request less in each pod, or add a node that is.',
  ],
  [/persistentvolumeclaim .{0,300} not found/i, 'Create the PersistentVolumeClaim that the message names, or correct its name.'],
  [
    /unbound .{0,300}PersistentVolumeClaim/i,
    'A PersistentVolumeClaim is not bound. Read its Events, and check its StorageClass.',
  ],
];

/** A node that gives one of these has passed the tests of taints and of room. */
const AFTER_ROOM: Table = [
  [/persistent volumes to bind/i, 'A PersistentVolumeClaim is not bound. Read its Events, and check its StorageClass.'],
  [
    /volume node affinity|PersistentVolume's node affinity|volume zone/i,
    'Its volume is in a zone where no node fits the pod. Use another volume, or add a node there.',
  ],
  [
    /resource ?claim|device ?class|allocate all claims/i,
    'Its ResourceClaim cannot be allocated. Check the claim, its DeviceClass and the free devices.',
  ],
];

/** What no node does, and the step where no taint or cordon keeps the pod off other nodes. */
const MISFITS: readonly (readonly [words: RegExp, lack: string, step: string])[] = [
  [
    /Insufficient|Too many pods|pod number exceeded|resource fit|have enough (resources|of mig)|resource gap|waiting for cluster resources/i,
    'has room for it',
    'Free or add capacity, or request fewer resources.',
  ],
  [/free ports/, 'has its host ports free', 'Remove the hostPort or hostNetwork, or use other ports.'],
  [/anti-affinity|pod affinity|topology spread/i, 'satisfies its affinity or spread rules', 'Relax them, or add nodes.'],
  [/node affinity|node selector/i, 'matches its nodeSelector or affinity', 'Correct them, or add such a node.'],
];

/** These name no cause. */
const VAGUE: Table = [
  [
    /^Unable to schedule pod/,
    "KAI gives no reason here. Read its PodGroup's Events, and check that the job's queue exists and has no child queues.",
  ],
  [
    /pod ?group is not ready|gang|optimistic rejection|rejected in|last failed in/i,
    "Its gang cannot be placed as a whole. Read its PodGroup's Events, and compare what all its pods request with its queue's limit and the free nodes.",
  ],
];

/** Why an autoscaler adds no node. It lists every pool, so one that would suit the pod comes before those that are tainted. */
const NO_NEW_NODE: Table = [
  [
    /max node group size|max (cluster|total) .{0,80}reached|exceed limits for|limits have been exhausted/,
    'The autoscaler adds no node, as a pool or the cluster is at its limit. Raise that, or wait for other jobs to end.',
  ],
  [
    /backoff after failed scale-up|scale.?up .{0,300}failed/i,
    "The autoscaler could not add a node. Check the cloud's quota, and whether the zone has such machines.",
  ],
];

const TAINT = /had (?:untolerated )?taints?(?: \{([^:{}]{1,320}): ?([^{}]{0,64})\})?/g;
const TAINT_OF_KARPENTER = /did not tolerate (?:taint \(taint=)?([^\s:=]{1,320})=?([^\s:]{0,64}):/g;
const OF_CONTROL_PLANE = /^(node-role\.kubernetes\.io\/(master|control-?plane|etcd)|CriticalAddonsOnly)\b/;
/** Controllers set these on a node that is broken, starting or being removed. */
const OUT_OF_SERVICE =
  /^(node\.(cloudprovider\.)?kubernetes\.io\/|ToBeDeletedByClusterAutoscaler|karpenter\.sh\/(disrupt|unregistered))|not-ready/;

/** Only what the scheduler says of making room follows this word. */
const withoutPreemption = (message: string): string => message.split(/\bpreemption: /)[0] ?? '';

/** A scheduler stops at a node's first failed test, so the nodes that these keep it off may well have room. */
function adviceOnClosedNodes(reasons: string, hasOtherNodes: boolean): string[] {
  const all = [...reasons.matchAll(TAINT), ...reasons.matchAll(TAINT_OF_KARPENTER)].map(([, key = '', value]) =>
    value ? `${key}=${value}` : key,
  );
  const taints = [...new Set(all)].filter((taint) => !OF_CONTROL_PLANE.test(taint));
  const faults = taints.filter((taint) => OUT_OF_SERVICE.test(taint));
  const isCordoned = reasons.includes('were unschedulable');
  const hasOnlyControlPlane = taints.length === 0 && !hasOtherNodes && !isCordoned;
  const reserved = hasOnlyControlPlane ? all : taints.filter((taint) => !faults.includes(taint));
  const which = reserved.includes('') ? 'a taint' : `the taint ${joined(reserved, 'or')}`;
  return [
    reserved.length > 0 && `The pod does not tolerate ${which}. If it is meant for the nodes that have it, add the toleration.`,
    faults.length > 0 && `Nodes with the taint ${joined(faults, 'or')} are out of service. Check them, and do not tolerate that.`,
    isCordoned && 'Some nodes are cordoned. If it is meant for them, uncordon them or wait for the maintenance to end.',
  ].filter((sentence) => sentence !== false);
}

function specificAdvice(message: string, pods: readonly Pod[], ofNewNodes = ''): string | undefined {
  const reasons = withoutPreemption(message);
  const early = adviceOnKaiLimit(reasons, pods) ?? adviceIn(BEFORE_NODES, `${reasons} ${restateSchedulerMessage(message) ?? ''}`);
  if (early) return early;
  const late = adviceIn(AFTER_ROOM, reasons);
  const [, lack, step] = MISFITS.find(([words]) => words.test(reasons)) ?? [];
  const noNewNode = adviceIn(NO_NEW_NODE, ofNewNodes);
  const closed = adviceOnClosedNodes(noNewNode ? reasons : `${reasons} ${ofNewNodes}`, (late ?? lack) !== undefined);
  if (late) return [late, ...closed].join(' ');
  if (closed.length > 0) return [...closed, lack && `None of the other nodes ${lack}.`, noNewNode].filter(Boolean).join(' ');
  return lack && `No node ${lack}. ${noNewNode ?? step}`;
}

/** A gang's scheduler may give the cause to one pod, and tell the others only that their gang does not fit. */
export const namesCause = (message: string): boolean => specificAdvice(message, []) !== undefined;

/** `pods` are all of the job's. `ofNewNodes` is why an autoscaler adds none: the scheduler knows nothing of a pool with no node. */
export function adviceOnScheduling(message: string, pods: readonly Pod[], ofNewNodes?: string): string {
  return (
    specificAdvice(message, pods, ofNewNodes) ??
    adviceIn(VAGUE, message) ??
    "Read the scheduler's message for what the pod lacks."
  );
}
