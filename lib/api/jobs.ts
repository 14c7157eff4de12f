import type { Offers } from './actions';
import type { Diagnosis, DiagnosisSummary, GpuUse, LastLogLine, Progress } from './diagnosis';
import type { FindingCode, Severity } from './findings';
import type { Link } from './links';
import type { RunView } from './runs';
import type { Time } from './time';

export type { Time };

export const JOB_STATES = [
  'Unknown',
  'Pending',
  'Running',
  'Restarting',
  'Suspended',
  'Finishing',
  'Succeeded',
  'Failed',
  'Deleted',
] as const;

export const BEING_DELETED = 'Being deleted';

export type JobState = (typeof JOB_STATES)[number];

export type PodPhase = 'Pending' | 'Running' | 'Succeeded' | 'Failed' | 'Unknown';

export interface JobRef {
  /** Only with several clusters. */
  cluster?: string;
  namespace: string;
  /** `plural.group` */
  resource: string;
  name: string;
  /** The orphans' row, not the live job of that name. */
  orphans?: boolean;
}

export interface ReplicaSummary {
  type: string;
  wanted: number;
  /** Every pod that exists, terminating ones included. Zeros are left out. */
  phases: Partial<Record<PodPhase, number>>;
  terminating?: number;
}

export interface FindingSummary {
  code: FindingCode;
  severity: Severity;
  since: Time;
  /** One line. It holds no age: take that from `since`. */
  message: string;
  /** The nodes of the pods that are stuck, where a node may be the cause. */
  nodes?: string[];
  /** In a dump: it would not yet hold at the dump's own newest timestamp. */
  unconfirmed?: boolean;
  /** The logs or GPU samples last showed it then. They have shown nothing since, so it is not known to have ended. */
  lastSeenAt?: Time;
}

export interface Finding extends FindingSummary {
  evidence: string[];
  /** `message` is the scheduler's message in plain words, and `evidence` has the original. */
  restatesEvidence?: true;
  /** The rule that applies, in plain words. */
  rule: string;
  nextStep: string;
  /** A command that helps with the next step, for a POSIX shell. */
  command?: string;
  /** The pods concerned. */
  pods: string[];
  upstream?: { title: string; url: string; fixedIn?: string };
}

/** What automatic clean-up will do to a job. */
export interface Reclaim {
  /** `report`: it would do this, and writes nothing. */
  mode: 'report' | 'on';
  action: 'cleanUp' | 'complete';
  /** The earliest time. */
  at: Time;
  pods: number;
  gpus: number;
  /** Why it has not happened, once its time has come. */
  heldBack?: string;
}

/** A restart within the last hour. */
export interface Restarted {
  at: Time;
  /** What the new pods show. `unknown`: they run, and their logs were not read or have no step. `stalled`: they advanced, and hang again. */
  steps: 'advancing' | 'stalled' | 'none' | 'unknown';
}

/** MultiKueue keeps a job in a manager cluster, and runs a copy of it in a worker cluster. */
export interface MultiKueuePart {
  role: 'manager' | 'worker';
  /** The name of the Workload, which is the same in both. */
  workload?: string;
  /** The id of the other part, where this person sees both. The list then has only the worker's, which has the pods. */
  other?: string;
}

/** A waiting job's place in its Kueue ClusterQueue. It is there only where it is certain. */
export interface PlaceInLine {
  /** From 1. */
  position: number;
  /** What those before it ask for. Left out where some of them cannot be seen. */
  gpusAhead?: number;
  /** The queue is BestEffortFIFO: a later job that fits may start first. */
  mayBePassed?: true;
}

/** The job waits for GPUs, and would have enough if the wasted ones were freed. */
export interface BlockedByWaste {
  /** What it lacks: its queue's quota, or room on nodes. */
  lacks: 'quota' | 'nodes';
  /** What the jobs that are in its way waste. */
  gpus: number;
  /** Their ids, the largest first. */
  jobs: string[];
  /** How many more there are, which this person may not list or which did not fit. */
  otherJobs?: number;
}

export interface JobSummary {
  /** `NAMESPACE/RESOURCE/NAME`, with `/orphans` after it for an orphans' row. With several clusters, `CLUSTER:` comes first. */
  id: string;
  /** Every reply has it. It is added on the way out, so a Fleet's own rows and records have none. */
  cluster?: string;
  /** With several clusters: its own is not live, so this is what was last seen. */
  stale?: true;
  multiKueue?: MultiKueuePart;
  apiVersion: string;
  kind: string;
  /** The kind as people say it: `Volcano Job`, where `kind` is just `Job`. */
  kindLabel: string;
  resource: string;
  /**
   * It is no job kind, and is shown under the top of its pods' owner chain. It has no disagreement and no action, and the right to
   * list pods shows it. Its state is `Unknown` once all its pods have ended and do not show a result.
   */
  knownByPods?: true;
  /** The controller that writes this job's status. */
  operator: string;
  namespace: string;
  name: string;
  /** From the labels or annotations that `--owner-label` and `--team-label` name. */
  owner?: string;
  team?: string;
  labels?: Readonly<Partial<Record<string, string>>>;
  /** From `--group-label`, else the name of the object that owns the job. */
  sweep?: string;
  createdAt?: Time;
  state: JobState;
  /** The job's own word for its state, where that differs: `Completing`, `Aborted`. */
  phase?: string;
  stateSince?: Time;
  /** Its deletion was asked for at this time, and a finalizer holds it. `phase` is then `Being deleted`. */
  deletionAt?: Time;
  /** Trainwatch wrote this state itself, with Complete or Mark Failed. */
  stateByTrainwatch?: true;
  disagrees: boolean;
  gpusHeld: number;
  /** The part of `gpusHeld` that, by the findings, does no work. */
  gpusWasted: number;
  wastedSince?: Time;
  /** Pods that did no work have been told to stop, and still hold these GPUs. */
  beingFreed?: { pods: number; gpus: number };
  replicas: ReplicaSummary[];
  /** Worst first. */
  findings: FindingSummary[];
  actions: Offers;
  /** Why the job could not be judged: it is malformed, or its pods cannot be seen. Such a job is not known to be healthy. */
  error?: string;
  /** A note that is not a finding: it runs in another cluster, or a queue admitted it. */
  note?: string;
  /** The names of all its pods, as `packNames` writes them: `sft-worker-{0..63}`, `sft-{launcher-x7k2p,master-0}`. */
  podNames?: string[];
  /** The nodes of all its pods. */
  nodes?: string[];
  /** Of a job that has not finished: those of `nodes` on which all its pods have ended. */
  nodesLeft?: string[];
  /** Of a job that has failed, crash-loops, is stalled, or succeeded with no pod that did. */
  diagnosis?: DiagnosisSummary;
  progress?: Progress;
  gpuUse?: GpuUse;
  line?: PlaceInLine;
  blockedByWaste?: BlockedByWaste;
  reclaim?: Reclaim;
  restarted?: Restarted;
  /** A Restart has suspended it, and is still expected to resume it. */
  restartUnderWay?: true;
}

export interface JobCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  since?: Time;
  /** An entry of a history of phases that has ended. Its `since` is when it began, although its status is False. */
  isEarlierPhase?: true;
}

export interface ContainerView {
  name: string;
  init: boolean;
  state: 'waiting' | 'running' | 'terminated';
  reason?: string;
  exitCode?: number;
  restarts: number;
}

export interface PodView {
  name: string;
  type: string;
  index?: number;
  phase: PodPhase;
  /** What `kubectl get pods` shows under STATUS. */
  reason: string;
  message?: string;
  /** Of the training container: its end, else its last end before a restart. */
  exitCode?: number;
  /** That exit, in words. */
  exitMeaning?: string;
  restarts: number;
  node?: string;
  /** What the pod asks for. It holds them only while it is on a node and has not ended. */
  gpus: number;
  /** The mean use of its GPUs now, 0 to 1. */
  gpuUse?: number;
  createdAt?: Time;
  startedAt?: Time;
  /** Also of a pod that a sidecar keeps Running after its training has succeeded. */
  endedAt?: Time;
  lastRestartAt?: Time;
  /** The end of its shutdown period, if it is terminating. */
  deletionAt?: Time;
  /** It belongs to an earlier attempt of the job. */
  superseded?: boolean;
  trainingContainer?: string;
  containers: ContainerView[];
}

export interface EventView {
  id: string;
  type: string;
  reason: string;
  message: string;
  object: { kind: string; name: string };
  source?: string;
  count: number;
  firstAt?: Time;
  lastAt?: Time;
}

export interface PolicyLine {
  /** `Succeeds when`, `Fails when`, `At the finish`… */
  topic: string;
  text: string;
  /** The job does not set this: the operator's default applies. */
  isDefault?: boolean;
}

export interface FirstFailure {
  pod: string;
  type: string;
  at?: Time;
  node?: string;
  container?: string;
  exitCode?: number;
  /** The exit in words. */
  meaning: string;
  terminationMessage?: string;
  /** Which log holds the failure. `gone`: only an Event shows it. */
  log: 'current' | 'previous' | 'gone';
  /** How many other replicas failed at that time or later. */
  followers: number;
}

export interface JobDetail extends JobSummary, RunView {
  /** Orphans have none. */
  uid?: string;
  findings: Finding[];
  /** For Volcano, the history of phases; for a RayJob, its status fields. */
  conditions: JobCondition[];
  pods: PodView[];
  policy: PolicyLine[];
  /** From its annotations. */
  links?: Link[];
  /** Of the job, its children and its pods. Newest first. */
  events: EventView[];
  /** Older Events that did not fit. */
  eventsLeftOut: number;
  children: { kind: string; name: string }[];
  firstFailure?: FirstFailure;
  diagnosis?: Diagnosis;
  lastLogLine?: LastLogLine;
  /** Why a running or failed job's logs add nothing: they are not read, not read yet, or the read failed. */
  logsUnread?: string;
  /** Resources that this job's verdict depends on and could not be read: `pods`, `events`, `pods/log`, `workloads.kueue.x-k8s.io`… */
  hidden: string[];
}
