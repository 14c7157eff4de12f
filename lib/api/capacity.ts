// What a waiting job asks for, beside what there is.
import type { Time } from './jobs';

export interface GpuDemand {
  resource: string;
  /** What its pods that have no node yet ask for. */
  total: number;
  /** The most that one of them asks for. Unknown while Volcano has made no pod. */
  largestPod?: number;
}

/** Over the nodes that are Ready, not cordoned and not ruled out by a taint, counting every pod on them. */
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

export interface Capacity {
  /** Empty if the job waits for no GPU. Nothing else is read then. */
  asks: GpuDemand[];
  nodes?: { gpus: GpuSupply[]; readAt: Time } | { unknown: string };
  queue?: KueueQuota | { unknown: string };
}
