// The little that is known of each workload that is no job kind: what its pods are to each other, and what their end means.
import type { JobKind, Role } from '../job';
import { LABELS as RAY, replicaTypeOf as rayTypeOf } from '../kinds/ray/job';
import type { ClusterEvent, Pod } from '../objects/types';
import { hasFailed, hasSucceeded, indexInName, toIndex, wasStopped } from '../pods';
import { BARE_POD, KUEUE_POD_GROUP, LEADER_WORKER_SET, SKYPILOT } from './top';

export interface Shape extends Pick<JobKind, 'staysUp' | 'recreatedBy'> {
  apiVersion: string;
  kind: string;
  label?: string;
  operator?: string;
  typeOf?(pod: Pod): string;
  roleOf?(pod: Pod): Role;
  indexOf?(pod: Pod): number | undefined;
  /** The pods train together, so each needs the others. */
  isGang?(pods: readonly Pod[]): boolean;
  /** Where the pods are all that there is of it. It is asked once they have all ended. */
  ending?: { rule: string; of(pods: readonly Pod[]): 'Succeeded' | 'Failed' | undefined };
  /** The result that an Event about it reports. `Running` takes an earlier one back. */
  resultIn?(event: ClusterEvent): 'Succeeded' | 'Failed' | 'Running' | undefined;
  /** What a pod and its retry have in common. Without it, any later pod may be the retry. */
  taskOf?(pod: Pod): string;
  /** Nothing replaces one pod that has failed while the others run. */
  keepsFailedPods?: true;
  /** How many pods it must have. */
  sizeOf?(pods: readonly Pod[]): number;
}

const LWS_GROUP = 'leaderworkerset.sigs.k8s.io/group-index';
const LWS_WORKER = 'leaderworkerset.sigs.k8s.io/worker-index';
const SKYPILOT_HEAD = 'skypilot-head-node';
const ARGO_NODE = 'workflows.argoproj.io/node-name';
const GROUP_SIZE = 'kueue.x-k8s.io/pod-group-total-count';
const GROUP_RETRIES = 'kueue.x-k8s.io/retriable-in-group';

export const SHAPE_LABELS = [LWS_GROUP, LWS_WORKER, SKYPILOT_HEAD];
export const SHAPE_ANNOTATIONS = [ARGO_NODE, GROUP_SIZE, GROUP_RETRIES];

/** A trainer may exit with any code when its pod is deleted, which is no result. An eviction is one. */
const wasDeletedByHand = (pod: Pod): boolean => wasStopped(pod) && !isDisrupted(pod);
export const isDisrupted = (pod: Pod): boolean => pod.conditions.some(({ type, holds }) => type === 'DisruptionTarget' && holds);
export const didSucceed = (pod: Pod): boolean => hasSucceeded(pod) && !wasStopped(pod);
export const didFail = (pod: Pod): boolean => hasFailed(pod) && !wasDeletedByHand(pod);

const groupSizeOf = (pods: readonly Pod[]): number => toIndex(pods[0]?.labels[GROUP_SIZE]) ?? Infinity;
const isLwsLeader = ({ labels }: Pod): boolean => labels[LWS_WORKER] === '0';
const isSkyPilotHead = ({ labels }: Pod): boolean => labels[SKYPILOT_HEAD] === '1';

/** `nightly[1].train(0:small)(2)` is a try of the step `train`. */
function stepOf({ labels }: Pod): string {
  const path = (labels[ARGO_NODE] ?? '').slice(0, 1024).replace(/\([^()]*\)/g, '');
  return /\.([\w-]{1,128})$/.exec(path)?.[1] ?? 'step';
}

const ARGO_RESULTS = new Map<string, 'Succeeded' | 'Failed' | 'Running'>([
  ['WorkflowRunning', 'Running'],
  ['WorkflowSucceeded', 'Succeeded'],
  ['WorkflowFailed', 'Failed'],
]);

export const RAY_CLUSTER = { apiVersion: 'ray.io/v1', kind: 'RayCluster' };

export const SHAPES: readonly Shape[] = [
  {
    ...BARE_POD,
    operator: 'the kubelet',
    // With other pods under it, it is the owner of its row, and may not be among them.
    ending: {
      rule: 'It succeeds or fails as its pod does.',
      of: (pods) => {
        const own = pods.find(({ owner }) => !owner);
        return own && (didSucceed(own) ? 'Succeeded' : didFail(own) ? 'Failed' : undefined);
      },
    },
  },
  {
    ...KUEUE_POD_GROUP,
    label: 'Pod group',
    operator: 'Kueue',
    indexOf: indexInName,
    isGang: () => true,
    keepsFailedPods: true,
    sizeOf: groupSizeOf,
    ending: {
      rule: 'It succeeds when all its pods have. After a failure Kueue waits for a new pod, unless one is marked as not retriable.',
      of: (pods) => {
        if (pods.filter(didSucceed).length >= groupSizeOf(pods)) return 'Succeeded';
        return pods.some(didFail) && pods.some(({ labels }) => labels[GROUP_RETRIES] === 'false') ? 'Failed' : undefined;
      },
    },
  },
  {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Workflow',
    label: 'Argo Workflow',
    operator: 'Argo',
    typeOf: stepOf,
    taskOf: ({ labels }) => (labels[ARGO_NODE] ?? '').replace(/\(\d+\)/g, ''),
    resultIn: ({ reason }) => ARGO_RESULTS.get(reason),
  },
  {
    ...SKYPILOT,
    label: 'SkyPilot',
    operator: 'SkyPilot',
    typeOf: (pod) => (isSkyPilotHead(pod) ? 'head' : 'worker'),
    roleOf: (pod) => (isSkyPilotHead(pod) ? 'leader' : 'worker'),
    isGang: () => true,
    keepsFailedPods: true,
  },
  {
    ...LEADER_WORKER_SET,
    operator: 'lws',
    staysUp: true,
    typeOf: (pod) => (isLwsLeader(pod) ? 'leader' : 'worker'),
    roleOf: (pod) => (isLwsLeader(pod) ? 'leader' : 'worker'),
    indexOf: (pod) => toIndex(pod.labels[isLwsLeader(pod) ? LWS_GROUP : LWS_WORKER]),
    isGang: (pods) => pods.every(({ labels }) => labels[LWS_GROUP] === pods[0]?.labels[LWS_GROUP]),
    recreatedBy: ({ reason, message }) => (reason === 'RecreateGroup' ? /leader pod (\S+)/.exec(message)?.[1] : undefined),
  },
  {
    ...RAY_CLUSTER,
    operator: 'kuberay',
    staysUp: true,
    typeOf: (pod) => (pod.labels[RAY.nodeType] ? rayTypeOf(pod) : 'worker'),
    roleOf: ({ labels }) => (labels[RAY.nodeType] === 'head' ? 'leader' : 'worker'),
  },
];
