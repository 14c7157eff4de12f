import type { PodPhase } from '@/lib/api/jobs';
import type { Link } from '@/lib/api/links';

/** Milliseconds since the epoch. */
export type Ms = number;

export type Labels = Readonly<Partial<Record<string, string>>>;

export interface ResourceType {
  /** `plural.group`, or just the plural in the core group. */
  resource: string;
  group: string;
  kind: string;
  /** Many people may not list it, and most jobs are judged as well without it. */
  isOptional?: boolean;
  isClusterScoped?: boolean;
  /** It is watched only where the cluster serves this other resource. */
  onlyWith?: string;
}

export interface Owner {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

interface Identity {
  resource: string;
  uid: string;
  namespace: string;
  name: string;
  resourceVersion?: string;
}

export interface Meta extends Identity {
  apiVersion: string;
  kind: string;
  generation?: number;
  createdAt?: Ms;
  /** For a pod, the end of its shutdown period. */
  deletionAt?: Ms;
  /** The controller reference. */
  owner?: Owner;
  /** Only the labels and annotations that some kind reads. */
  labels: Labels;
  finalizers: readonly string[];
}

export interface Ownership {
  owner?: string;
  team?: string;
  sweep?: string;
  links?: Link[];
}

/** A job, or a child of one that is not a pod. */
export interface KubeObject extends Meta {
  is: 'object';
  /** Every label, for selectors. */
  allLabels: Labels;
  ownership: Ownership;
  /** What `withoutSecrets` leaves of it, as JSON, which takes the least memory. A deletion may come without the object. */
  forRecord: string;
  spec: unknown;
  status: unknown;
}

export interface Exit {
  code: number;
  reason?: string;
  message?: string;
  startedAt?: Ms;
  at?: Ms;
}

export interface Container {
  name: string;
  init: boolean;
  state: 'waiting' | 'running' | 'terminated';
  /** Why it waits. */
  reason?: string;
  message?: string;
  startedAt?: Ms;
  exit?: Exit;
  previousExit?: Exit;
  restarts: number;
}

export interface PodCondition {
  type: string;
  holds: boolean;
  reason?: string;
  message?: string;
  since?: Ms;
}

/** What a job's own object would say, for a pod that has none. */
export interface Profile {
  /** All of them. */
  labels: Labels;
  /** What a record keeps of them. */
  annotations?: Readonly<Record<string, unknown>>;
  ownership: Ownership;
  /** The one that asks for accelerators. */
  container?: string;
}

export interface Pod extends Meta {
  /** Only for a workload that is known by its pods. */
  profile?: Profile;
  /** Katib labels a trial's pods, and not its job. */
  sweep?: string;
  is: 'pod';
  node?: string;
  ip?: string;
  schedulerName?: string;
  /** By name. */
  schedulingGates: readonly string[];
  /** Kubernetes' own gang. In 1.35, it is a part of a Workload. */
  podGroup?: { name: string; workload?: string };
  /** Some container mounts a volume at /dev/shm. */
  hasShmVolume: boolean;
  /** With those of `claimed`. Pods can share a claim, so add them up with `gpusHeldBy`. */
  gpus: number;
  /** The resource that it asks for them by, if there is just one and it comes from the node's allocatable. */
  gpuResource?: string;
  /** In place of `gpuResource`, where a DRA driver serves that request. */
  draResource?: string;
  /** Of every resource. Set if it asks for accelerators by one resource. */
  requests?: Readonly<Partial<Record<string, number>>>;
  /** Set if it asks for any device through a ResourceClaim. */
  claimNames?: string[];
  /** Those of its claims that hold accelerators. Set only on the pods of a row. */
  claimed?: ResourceClaim[];
  restartPolicy: string;
  hasReadinessGates: boolean;
  /** As the spec orders them. Init containers that are sidecars are in neither list. */
  containerNames: string[];
  initContainerNames: string[];
  phase: PodPhase;
  reason?: string;
  message?: string;
  startedAt?: Ms;
  deletionAskedAt?: Ms;
  conditions: PodCondition[];
  /** As the status orders them, init containers first. */
  containers: Container[];
}

export interface ClusterEvent extends Identity {
  is: 'event';
  about: Owner;
  type: string;
  reason: string;
  message: string;
  source?: string;
  /** For a kubelet's: its node. */
  host?: string;
  count: number;
  firstAt?: Ms;
  lastAt?: Ms;
}

export interface ResourceClaim extends Identity {
  is: 'claim';
  /** The accelerators allocated to it. */
  gpus: number;
}

export interface NodeProblem {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  since?: Ms;
}

/** It holds nothing that a heartbeat changes. */
export interface ClusterNode extends Identity {
  is: 'node';
  isCordoned: boolean;
  /** Only the conditions that report a problem. */
  problems: NodeProblem[];
  /** Accelerators, by resource. */
  capacity: Readonly<Record<string, number>>;
  allocatable: Readonly<Record<string, number>>;
}

/** The pods on a node, of all jobs together, hold more of an accelerator than the node now has in working order. */
export interface GpuShortage {
  resource: string;
  held: number;
  allocatable: number;
  capacity: number;
}

export interface UnhealthyNode extends ClusterNode {
  shortages: GpuShortage[];
}

/** It holds nothing that changes as jobs come and go. */
export interface VolcanoQueue extends Identity {
  is: 'queue';
  state?: string;
  parent?: string;
  /** Quantities, by resource. */
  capability: Readonly<Record<string, unknown>>;
}

export type Member = KubeObject | Pod;

export type Trimmed = Member | ClusterEvent | ClusterNode | ResourceClaim | VolcanoQueue;
