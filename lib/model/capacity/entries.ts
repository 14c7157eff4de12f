// What capacity and the queues need of an object. It is kept beside the jobs' objects, so that a change in it judges no job.
import type { Fields } from '../objects/loose';
import type { Labels, Ms, Owner } from '../objects/types';

export type QueueSystem = 'Kueue' | 'Volcano';

/** By resource. */
export type Amounts = Readonly<Partial<Record<string, number>>>;

export interface Identified {
  uid: string;
  resource: string;
  /** Empty for an object that has none. */
  namespace: string;
  name: string;
}

/** Of a node that has accelerators. */
export interface NodeTraits extends Identified {
  is: 'traits';
  labels: Labels;
  taints: readonly Fields[];
  /** HAMi offers each of its GPUs several times. */
  isOversold: boolean;
}

/** Where a pod that asks for accelerators, and has no node yet, may go. */
export interface Wish extends Identified {
  is: 'wish';
  priority: number;
  tolerations: readonly Fields[];
  selector: Fields;
  /** Of its required node affinity. One of them must match. */
  terms: readonly Fields[];
  /** It also has rules about other pods. */
  dependsOnPods: boolean;
}

export interface Usage {
  /** Empty in Volcano, which has no flavors. */
  flavor: string;
  resource: string;
  amount: number;
}

/** An unfinished Kueue Workload, or a Volcano PodGroup. */
export interface Ticket extends Identified {
  is: 'ticket';
  system: QueueSystem;
  /** A LocalQueue in its namespace, or Volcano's Queue. */
  queueName: string;
  owner?: Owner;
  createdAt: Ms;
  /** A PodGroup has only its class. */
  priority?: number;
  priorityClass?: string;
  requests: Amounts;
  gpus: number;
  /** It asks for devices that `gpus` does not count. */
  hasClaims?: boolean;
  /** Set once it holds quota. `isPlaced`: Volcano has given its pods nodes. */
  admission?: { queue: string; usage: readonly Usage[]; isPlaced?: boolean };
  /** Why Kueue does not consider it now. `isCounted`: the ClusterQueue counts it as pending even so. */
  aside?: { why: string; isCounted?: boolean };
  /** What Kueue last said it lacks. */
  refusal?: string;
  evictedAt?: Ms;
  /** Kueue's order depends on the reason. `reclaim`: preempted by a queue that was itself borrowing. */
  evictedFor?: 'podsNotReady' | 'check' | 'reclaim';
  boost?: number;
  /** Its Kueue takes those of one priority and one second in any order. */
  hasNoTieBreak?: boolean;
}

export interface Quota {
  flavor: string;
  resource: string;
  /** The resources of one group come from one flavor. */
  group: number;
  nominal?: number;
  borrowingLimit?: number;
  lendingLimit?: number;
  /** Volcano's upper limit. */
  capability?: number;
  /** Undefined where the status does not say. */
  used?: number;
}

/** A ClusterQueue, or Volcano's Queue. */
export interface QuotaQueue extends Identified {
  is: 'quotas';
  system: QueueSystem;
  cohort?: string;
  quotas: readonly Quota[];
  /** Why it admits nothing, as a sentence. */
  stopped?: string;
  isStrict?: boolean;
  /** Admission fair sharing orders it, by figures that only Kueue has. */
  isByUsage?: boolean;
  /** How many workloads its status says are waiting. */
  pending?: number;
  /** Volcano keeps part of the cluster for it. */
  hasGuarantee?: boolean;
}

export interface LocalQueue extends Identified {
  is: 'localQueue';
  clusterQueue: string;
  isStopped: boolean;
}

export interface PriorityClass extends Identified {
  is: 'priorityClass';
  value: number;
  isDefault: boolean;
}

export type Entry = NodeTraits | Wish | Ticket | QuotaQueue | LocalQueue | PriorityClass;
