// Who takes a pod from a job, in which words, and what keeps that from happening again.
import { PODS } from '@/lib/model/objects/resources';
import type { ClusterEvent, Pod } from '@/lib/model/objects/types';
import { podToldOf } from '@/lib/model/pod-names';
import { eventsAbout, LOST_CONTAINER, REFUSED_BY_KUBELET } from '@/lib/model/pods';
import { groupBy } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import { named } from '@/lib/util/words';

const MAX_QUOTE_LENGTH = 300;

/** From the pod's status or an Event. */
export interface Taken {
  reason: string;
  message?: string;
}

interface Taker {
  reason: RegExp;
  message?: RegExp;
  /** It follows "was" or "were". NODE stands for the pod's node. */
  did: string;
  nextStep: string;
  /** The node may be at fault. Kubernetes notices that only after the pod's peers have. */
  isNodeLoss?: true;
}

const RUN_AGAIN = 'Run the job again from its last checkpoint.';
const RANK_HIGHER = 'Give the job a higher priority or more quota, or more retries';
const CHECK_NODE = `Check the node, and whether it was a spot instance. ${RUN_AGAIN}`;

/** The first that matches counts. */
const TAKERS: Taker[] = [
  {
    reason: /^UnexpectedAdmissionError$/,
    did: 'rejected by NODE',
    nextStep: "Check that node's device plugin and its GPUs, and cordon it if it rejects more pods. Then run the job again.",
  },
  {
    reason: /^(TopologyAffinity|SMTAlignment)Error$/,
    did: 'rejected by NODE',
    nextStep:
      "The scheduler does not know that kubelet's topology and CPU policies. Fit the pod's requests to them, or change them.",
  },
  {
    reason: REFUSED_BY_KUBELET,
    did: 'rejected by NODE',
    nextStep:
      'The node lacked what the scheduler counted on, as after a restart or with nodeName set. Check it, and run the job again.',
  },
  {
    reason: /^(Evicted|Disrupted)$/,
    message: /^(Evicted pod: Forceful|Deleting the pod to accommodate)/,
    did: 'evicted from NODE by Karpenter',
    nextStep: `No annotation prevents this. Check whether the node was a spot instance, or reached its NodePool's expireAfter. ${RUN_AGAIN}`,
  },
  {
    reason: /^Evicted$/,
    message: /^Evicted pod/,
    did: 'evicted from NODE by Karpenter',
    nextStep: `Annotate the pods with karpenter.sh/do-not-disrupt: "true", which stops consolidation but not an expiry or a spot interruption. ${RUN_AGAIN}`,
  },
  {
    reason: /^ScaleDown$/,
    did: 'evicted from NODE by the cluster autoscaler',
    nextStep: `Annotate the pods with cluster-autoscaler.kubernetes.io/safe-to-evict: "false". ${RUN_AGAIN}`,
  },
  {
    // Its reason is the name of the strategy.
    reason: /./,
    message: /by sigs\.k8s\.io\/descheduler$/,
    did: 'evicted from NODE by the descheduler',
    nextStep: `Exempt training pods in the descheduler's policy, or give them a PodDisruptionBudget. ${RUN_AGAIN}`,
  },
  {
    reason: /^PodEviction$/,
    message: /node drain/,
    did: 'evicted from NODE by the AWS node termination handler',
    nextStep: CHECK_NODE,
  },
  {
    reason: /^Evict$/,
    message: /evicting remaining pod/,
    did: 'evicted from NODE by the KAI scheduler',
    nextStep: `Its gang was short of a pod for too long. Find out why that pod went, or could not start. ${RUN_AGAIN}`,
  },
  {
    reason: /^Evict$/,
    message: /^Pod \S+ was preempted/,
    did: 'evicted from NODE by the KAI scheduler',
    nextStep: `${RANK_HIGHER}. A job that is not preemptible and within its queue's quota keeps its GPUs.`,
  },
  { reason: /^Evict$/, did: 'evicted from NODE by Volcano', nextStep: `${RANK_HIGHER} (maxRetry, or backoffLimit).` },
  { reason: /^(Preempted|PreemptionByScheduler)$/, did: 'evicted from NODE by the scheduler', nextStep: `${RANK_HIGHER}.` },
  {
    reason: /^Preempting$/,
    did: 'evicted from NODE for a critical pod',
    nextStep: `Leave room for the node's own pods. ${RUN_AGAIN}`,
  },
  { reason: /^Stopped$/, message: /^Preempted/, did: 'evicted from NODE by Kueue', nextStep: `${RANK_HIGHER}.` },
  { reason: /^Stopped$/, did: 'evicted from NODE by Kueue', nextStep: "Read the conditions of the pod's Workload." },
  {
    reason: /^(DeviceTaintManagerEviction|DeletionByDeviceTaintManager)$/,
    did: 'evicted from NODE for a taint on its device',
    nextStep: `Find out why the device was tainted. ${RUN_AGAIN}`,
  },
  {
    reason: /^(TaintManagerEviction|DeletionByTaintManager)$/,
    did: 'evicted from NODE for a NoExecute taint, which a node gets when it is not ready',
    nextStep: CHECK_NODE,
    isNodeLoss: true,
  },
  {
    reason: /^(NodeLost|NodeNotReady|NodeControllerEviction|DeletionByPodGC)$/,
    did: 'lost with NODE',
    nextStep: CHECK_NODE,
    isNodeLoss: true,
  },
  { reason: new RegExp(`^${LOST_CONTAINER}$`), did: 'lost by the kubelet of NODE, as after a restart', nextStep: CHECK_NODE },
  { reason: /./, message: /node shutdown|node is shutting down/i, did: 'stopped by the shutdown of NODE', nextStep: CHECK_NODE },
  {
    reason: /^EvictionByEvictionAPI$/,
    did: 'evicted from NODE, as by a drain',
    nextStep: `A PodDisruptionBudget with maxUnavailable: 0 makes a drain wait for the job. ${RUN_AGAIN}`,
  },
  {
    reason: /^(Evicted|TerminationByKubelet)$/,
    message: /ephemeral|emptydir|DiskPressure/i,
    did: 'evicted from NODE by the kubelet',
    nextStep: 'Write checkpoints, caches and spilled data to a volume, or raise the request or limit that the message names.',
  },
  {
    reason: /^(Evicted|TerminationByKubelet)$/,
    message: /memory/i,
    did: 'evicted from NODE by the kubelet',
    nextStep: `Request as much memory as the pod uses: the kubelet first evicts those that exceed their request. ${RUN_AGAIN}`,
  },
  { reason: /^Evicted$/, did: 'evicted from NODE', nextStep: `Read the Events of its node. ${RUN_AGAIN}` },
];

const ANY_OTHER = { did: 'stopped by Kubernetes', nextStep: `Read the Events of the pod and its node. ${RUN_AGAIN}` };

const takerOf = ({ reason, message = '' }: Taken): Taker | undefined =>
  TAKERS.find((taker) => taker.reason.test(reason) && (taker.message?.test(message) ?? true));

export const isNodeLoss = (taken: Taken): boolean => takerOf(taken)?.isNodeLoss === true;

export const adviceOnEviction = (taken: Taken): string => (takerOf(taken) ?? ANY_OTHER).nextStep;

/** It follows the name of one pod or the number of several, and quotes the cluster. */
export function evictionInWords(taken: Taken, pods: readonly Pick<Pod, 'node'>[]): string {
  const nodes = [...new Set(pods.flatMap(({ node }) => node ?? []))].map((name) => ({ name }));
  const unnamed = pods.length > 1 ? 'their nodes' : 'its node';
  const place = nodes.length === 0 ? unnamed : `${nodes.length > 1 ? 'nodes' : 'node'} ${named(nodes)}`;
  const did = (takerOf(taken) ?? ANY_OTHER).did.replace(/( from )?NODE/, (_, from = '') =>
    from && nodes.length === 0 ? '' : `${from}${place}`,
  );
  const line = taken.message?.trim().split('\n', 1)[0]?.replace(/\.$/, '') ?? '';
  const quote = line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line;
  const isReasonSaid = `${did} ${quote}`.toLowerCase().includes(taken.reason.toLowerCase());
  return `${pods.length > 1 ? 'were' : 'was'} ${did}${isReasonSaid ? '' : ` (${taken.reason})`}${quote && `: ${quote}`}`;
}

/**
 * The taint managers give one reason to an eviction and to its cancellation, the autoscaler reports one before it tries, and a node that
 * was not ready can come back.
 */
function wasUndone(event: ClusterEvent, events: readonly ClusterEvent[]): boolean {
  if (event.message.startsWith('Cancelling')) return true;
  const undoing = event.reason === 'NodeNotReady' ? /^(Killing|Started)$/ : /^ScaleDownFailed$/;
  return eventsAbout(event.about, events).some(({ reason, lastAt = 0 }) => undoing.test(reason) && lastAt >= (event.lastAt ?? 0));
}

/** By the pod's name, oldest first. */
export const evictionsIn = perObject((events: readonly ClusterEvent[]) =>
  groupBy(
    events.filter((event) => podToldOf(event) !== undefined && takerOf(event) && !wasUndone(event, events)),
    (event) => podToldOf(event) ?? '',
  ),
);

/** The taint manager and KAI give only the pod's name. */
export function isAboutPod({ about, lastAt = 0 }: ClusterEvent, pod: Pick<Pod, 'uid' | 'createdAt'>): boolean {
  return about.kind === PODS.kind && about.uid ? about.uid === pod.uid : lastAt > (pod.createdAt ?? 0);
}
