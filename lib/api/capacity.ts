// Each cluster's GPUs and queues, and what one waiting job asks for beside them.
import type { BlockedByWaste, Time } from './jobs';
import type { Sync } from './stream';

export interface Tally {
  count: number;
  gpus: number;
}

export interface Listing<T> {
  items: T[];
  /** Those that this person may not list. */
  hidden?: Tally;
  /** Those that did not fit in `items`. */
  more?: Tally;
}

/** A job or another workload, by the top of its owner chain. */
export interface Named {
  namespace: string;
  /** As people say it: `PyTorchJob`, `Volcano Job`, `Deployment`. */
  kind: string;
  name: string;
  /** The id of its row, if it has one. */
  job?: string;
  gpus: number;
}

export interface Holder extends Named {
  /** The part of `gpus` that, by its row's findings, does no work. */
  wasted?: number;
  /** Of one that has no row: the part of `gpus` that Prometheus shows at rest. Left out where it has no sample. */
  idle?: number;
}

export interface Gang {
  pods: number;
  gpusPerPod: number;
}

/** Where it is set, `total` is the sum of `training`, `startingOrStopping`, `wasted`, `others`, `unavailable`, `free` and `unknown`. */
export interface GpuModel {
  /** From the nodes' labels. Left out for nodes that have none, and where there is no `total`. */
  model?: string;
  /** `nvidia.com/gpu`. Left out for devices that pods hold in another way, as through ResourceClaims. */
  resource?: string;
  /** One of these is a part of a GPU: a MIG instance, or a time slice. Do not add them to whole GPUs. */
  isShare?: true;
  /** The nodes' `status.capacity`. Left out where no node that this person may list counts these GPUs: only what is held is known. */
  total?: number;
  nodes?: number;
  /** Held by the running pods of jobs, with no finding of waste. */
  training: number;
  /** Held by jobs' other pods. */
  startingOrStopping: number;
  wasted: number;
  /** Held by workloads that are no jobs, or are not known to train. */
  others: number;
  /** On unhealthy or cordoned nodes, or not allocatable. What pods hold on a node that is still Ready counts as held. */
  unavailable?: number;
  /** Left out unless every pod of the cluster is known. */
  free?: number;
  /** They are free, or held by pods that Trainwatch cannot see or count. It can stand beside `free`. */
  unknown?: number;
  /** The part of `free` on nodes with a taint that this model's other nodes lack. No gang counts on it. */
  tainted?: { gpus: number; taints: string[] };
  /** What would fit now, by GPUs alone: the largest pods first, then smaller ones where more GPUs fit so. Empty if none is free. */
  largestGangs?: Gang[];
  /** Who holds `others`, the largest first. */
  holders: Listing<Holder>;
  /** Who holds `wasted`, the largest first. `gpus` is what each wastes of this model. */
  wasters: Listing<Named>;
}

export interface QueueQuota {
  /** Kueue's ResourceFlavor. */
  flavor?: string;
  resource: string;
  /** Its own share: Kueue's `nominalQuota`, Volcano's `deserved`. */
  nominal?: number;
  /** The most that it may use, with borrowing. */
  limit?: number;
  used: number;
  /** The part of `used` above `nominal`. A ClusterQueue with no cohort borrows nothing. */
  borrowed: number;
}

export interface Waiter extends Named {
  /** From 1. Left out where its place is not certain. */
  position?: number;
  priority?: number;
  priorityClass?: string;
  since?: Time;
  /** Why it is not in line: `Deactivated`, `Waits to be queued again`. These come last, but those that Volcano has admitted come first. */
  notInLine?: string;
  blockedByWaste?: BlockedByWaste;
}

export interface Queue {
  system: 'Kueue' | 'Volcano';
  /** Of the ClusterQueue, or Volcano's Queue. */
  name: string;
  /** Kueue's cohort, or the parent of a Volcano Queue. */
  cohort?: string;
  /** Why it admits nothing, as a sentence. */
  stopped?: string;
  /** Of accelerators only. Left out where the queue itself cannot be read: `notes` says why. */
  quotas?: QueueQuota[];
  holders: Listing<Holder>;
  waiting: Listing<Waiter>;
  /** How far the order of `waiting` holds, as a sentence. */
  order: string;
}

export interface ClusterCapacity {
  name: string;
  /** Unless it is `live` or `snapshot`, the figures are what was last seen, or there are none yet. */
  sync: Pick<Sync, 'state' | 'since' | 'problem'>;
  /** When the figures were worked out, by the cluster's clock. */
  at: Time;
  /** The largest first. */
  models: GpuModel[];
  queues: Queue[];
  /** What is not known or not shown, and why. */
  notes: string[];
}

/** `GET /api/capacity?cluster=` */
export interface CapacityReply {
  clusters: ClusterCapacity[];
}

export interface GpuDemand {
  resource: string;
  /** What its pods that have no node yet ask for. */
  total: number;
  /** The most that one of them asks for. Unknown while Volcano has made no pod. */
  largestPod?: number;
}

/** Over the nodes that report no fault, are not cordoned and not ruled out by a taint, counting every pod on them. */
export interface GpuSupply {
  resource: string;
  total: number;
  free: number;
  mostOnOneNode: number;
  /** Left out of the above, as the job's waiting pods do not tolerate these taints. */
  tainted?: { gpus: number; taints: string[] };
}

export interface KueueQuota {
  clusterQueue: string;
  /** It may borrow from the other queues of this cohort. */
  cohort?: string;
  quotas: { flavor: string; resource: string; nominal: number; reserved: number }[];
  /** The largest first, of those that this person may see. */
  holders: { namespace: string; kind: string; name: string; gpus: number }[];
}

/** `GET JOB/capacity` */
export interface Capacity {
  /** Empty if the job waits for no GPU. Nothing else is read then. */
  asks: GpuDemand[];
  nodes?: { gpus: GpuSupply[]; readAt: Time } | { unknown: string };
  queue?: KueueQuota | { unknown: string };
}
