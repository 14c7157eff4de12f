// The model that every kind translates its job into. Findings and plans are written once, against it.
import type { Original } from './copy/manifest';
import type { NodeAvoider } from './copy/off-node';
import type { SpecCopier } from './copy/rules';
import type { Finding, JobCondition, JobState, PolicyLine } from '@/lib/api/jobs';
import type { SafeFields } from './objects/safe-fields';
import type { ClusterEvent, KubeObject, Labels, Member, Ms, Pod, ResourceType } from './objects/types';
import type { PodNaming } from './pod-names';
import type { Selectors } from './selectors';
import type { Consequences, Recipe, Refusal, Right } from './steps';
import type { Clock } from './time';

/** All that belongs to one row. */
export interface Members {
  children: KubeObject[];
  pods: Pod[];
  events: ClusterEvent[];
}

export interface Family extends Members {
  job: KubeObject;
  /** For a kind that wraps other jobs. */
  wrapped?: (Family & { kind: JobKind })[];
}

export type GonePod = Pick<Pod, 'uid' | 'name' | 'createdAt'>;

export interface Context {
  clock: Clock;
  /** Objects of this resource were not listed, so the absence of one proves nothing. */
  lacks(resource: string): boolean;
  /** Undefined where there is no cluster to ask. */
  hasStatusSubresource(resource: string): boolean | undefined;
  /** The minor version of Kubernetes 1.x. */
  serverMinor?: number;
  /** The job's recent pods that a live view has seen deleted. */
  gonePods?: readonly GonePod[];
  /** Of those, the last few that had failed or were being evicted, as it saw them last. */
  lostPods?: readonly Pod[];
  /** The job as the API server has it, for Run Again. */
  original?: Original;
  /** Who a plan is for. */
  user: string;
}

/** Something seen in the objects. */
export interface Observation {
  /** A clause without a full stop, to go into a one-line message. */
  what: string;
  /** Undefined where the objects hold no timestamp for it. */
  since: Ms | undefined;
  /** A back-off or a timeout that the grace period waits for. */
  notBefore?: Ms;
  /** For what has no timestamp: a back-off that begins when it is first seen. */
  undatedWaitMs?: number;
  /** For what has no timestamp: a shutdown that may have lasted until then. A live view sees the real end instead. */
  mayLastUntil?: Ms;
  pods?: Pod[];
  evidence?: string[];
  restatesEvidence?: Finding['restatesEvidence'];
  rule?: string;
  nextStep?: string;
  command?: string;
  upstream?: Finding['upstream'];
}

export interface Outcome extends Observation {
  result: 'success' | 'failure';
  /** The training may be going on, though the operator would record this outcome. */
  mayStillTrain?: boolean;
  /** Only an Event shows it. */
  isInferred?: boolean;
}

/** The job has ended or lost its run, and the objects do not show with what result. */
export type UnknownOutcome = Omit<Outcome, 'result'>;

/**
 * - `launcher` starts the training on other pods, and its log holds their output.
 * - `leader` is the one that the others connect to: a master, a chief, a Ray head.
 * - `support` does not train: a parameter server, an evaluator, an initializer.
 */
export type Role = 'launcher' | 'leader' | 'worker' | 'support';

export interface Replica {
  type: string;
  role: Role;
  wanted: number;
  /** Of the current attempt. */
  pods: Pod[];
  /** The training container. */
  container?: string;
  /** How many pods should be there now and are not. */
  absent: number;
  /** Its pods are meant to come at different times, so a late one is not out of step. */
  startsFreely?: boolean;
  /** For an elastic replica: how many of its pods are enough to train. */
  enough?: number;
  /** The operator restarts its containers in place with those of the whole job, so a restart is no crash. */
  restartsWithGroup?: boolean;
  /** What its pods' names begin with, if not with the job's name. */
  namePrefix?: string;
  /** The launcher prints only the first of its pods' errors, so the silence of another shows nothing. */
  relaysOneError?: boolean;
}

export interface CountCheck {
  /** As in `Worker active`. */
  label: string;
  claimed: number;
  found: number;
  /** The pods that could have changed it. */
  pods: Pod[];
}

/** What the policy does with the pods, in the job's present state; for a live job, once it has finished. */
export interface Removal {
  pods: Pod[];
  /** The rule, as a clause. */
  policy: string;
  /** When they are due for deletion, where that is later than the job's finish. */
  dueAt?: Ms;
  /** The others that an override may remove. */
  optional: Pod[];
  /** Clean Up applies although the job has not finished. */
  beforeFinish?: boolean;
  /** The job's work may be going on, whatever its status says, so the pods are not overdue. */
  stillWorking?: boolean;
  /** Why even the pods that are due need an override. */
  overrideBecause?: string;
}

export type Write = () => Recipe | Refusal;

/** Trainwatch suspends the job, waits until its pods have gone, and resumes it; or its operator restarts it after one write. */
export type RestartWay = { by: 'suspension'; warnings: string[] } | ({ by: 'operator' } & Recipe) | Refusal;

/** How to write to the job. A remedy is left out where no safe write for it has been tested. */
export interface Writes {
  complete: Write;
  /** `afterComplete`: the steps run once Complete has been read back. */
  remove(pods: Pod[], afterComplete?: boolean): Recipe | Refusal;
  markFailed?: Write;
  /** The restart that its policy asks for. */
  restart?: Write;
  /** `isAdmitted`: by Kueue, whose quota a suspension gives up. */
  restartWay?(isAdmitted: boolean): RestartWay;
  abort?: Write;
  revive?: Write;
  suspend?: Write;
  resume?: Write;
  /** What the operator does once these terminating pods have gone, other than to replace them. */
  afterPodsGo?(pods: Pod[]): Consequences | undefined;
}

export interface PastExit {
  pod: string;
  type: string;
  code: number;
  at?: Ms;
}

export interface JobModel {
  operator: string;
  state: JobState;
  phase?: string;
  stateSince?: Ms;
  /** Shown first in the row's note. */
  note?: string;
  hasStatus: boolean;
  conditions: JobCondition[];
  /** The spec asks for suspension, whatever the status says yet. */
  suspendAsked?: boolean;
  /** A resume runs no pod again that has succeeded. */
  suspendKeepsProgress?: boolean;
  resumedAt?: Ms;
  /** Where its operator records when it last restarted the job. */
  restartedAt?: Ms;
  /** Ended pods that a suspension keeps and a resume does not replace. */
  neverReplaced?: Pod[];
  /** The other controller that runs this job. */
  managedBy?: string;
  /** All its pods have ended, and they do not show whether more will come. */
  isDormant?: true;
  /** Trainwatch wrote its success. */
  completedByHand?: boolean;

  replicas: Replica[];
  /** Pods of earlier attempts. */
  superseded?: Pod[];
  indexOf(pod: Pod): number | undefined;
  /** The pods whose success is the job's. */
  deciders: Pod[];
  successRule: string;
  failureRule: string;
  /** What the pods prove. */
  outcome?: Outcome;
  unknownOutcome?: UnknownOutcome;
  /** For a job that is finishing or finished and has no `outcome`: when its pods decided that. */
  decidedAt?: Ms;
  /** Why a restart of the operator could harm this job. */
  restartHazard?: string;

  policy: PolicyLine[];
  removal: Removal;
  /** When the TTL deletes the job itself. */
  expiresAt?: Ms;

  /** The job says Running, and that is wrong. */
  notRunning?: Observation;
  /** A part has failed and the restart that it is due has not begun, whatever the job says meanwhile. */
  restartDue?: Observation;
  /** The job says Pending, and that is wrong. */
  notPending?: Observation;
  /** The job is in a temporary state, and nothing that it waits for explains the delay. */
  inTransition?: Observation;
  /** Its status says Succeeded beside Failed. */
  alsoSucceeded?: Observation;
  /** Deciders of a succeeded job that have not succeeded. */
  unfinishedDeciders?: Pod[];
  retryDenied?: Observation;
  successMissed?: Observation;
  policyDue?: Observation;
  /** Failed pods that the job needs, and that nothing will replace. */
  lostPods?: Pod[];
  /** The pod that held the run's state has been replaced. */
  leaderReplaced?: Observation;
  /** What the job waits for before it starts, where only the kind can tell. */
  startsWhen?: Observation;
  /** Why the status is missing, where the kind can tell. */
  statusMissingCause?: Observation;
  counts: CountCheck[];
  /** It is normal for the counts to lag until then. */
  countsHeldUntil?: Ms;
  /** Failures of pods that may be gone. */
  pastExits?: PastExit[];

  writes: Writes;
}

/** The object, by name, that a pod's or a child's labels say it belongs to. */
export interface Claim {
  resource: string;
  name: string;
}

export interface JobKind extends ResourceType {
  label: string;
  /** For an orphans' row, which has no object to take it from. */
  apiVersion: string;
  operator: string;
  /** It is no job kind. Its object is never read, and an outline from its pods stands in. It has no disagreement and no action. */
  knownByPods?: true;
  /** It never finishes, and may be a server. */
  staysUp?: true;
  /** What may stand between the job and its pods. */
  childTypes: ResourceType[];
  /** Not watched, but read for a plan: objects that go together with a pod. */
  companionTypes?: ResourceType[];
  /** For a kind that wraps other jobs: the label on everything that it wraps. */
  wrapperLabel?: string;
  /** How a fresh read finds one job's children and pods. Without it, the whole namespace is listed. */
  selectors?: Selectors;
  labelKeys: string[];
  annotationKeys?: string[];
  /** What a record keeps of its spec. It must have all that `read` reads. */
  safeFields: SafeFields;
  /** Every right that its plans can use. */
  rights: Right[];
  claim(labels: Labels, containerNames: readonly string[], namespace: string): Claim | undefined;
  /** Other claims that lead to this job, for when the child that they name is not available. */
  aliases?(job: KubeObject): Claim[];
  /** Where an alias is ambiguous: whether a member that claims it is this job's. */
  adopts?(job: KubeObject, member: Member): boolean;
  /** For a kind that is not always training. */
  isTraining?(job: KubeObject): boolean;
  isOrphanWorthShowing?(pod: Pod): boolean;
  /** The replica type that a pod's labels name. */
  replicaTypeOf(pod: Pod): string;
  /** The names of its pods, by which an Event is found once its pod has gone. It must not throw. */
  podNamings(job: Pick<KubeObject, 'name' | 'spec' | 'status'>): PodNaming[];
  /** If the Event says that the operator deleted a pod whose container had failed: the pod's name, and how it ended. */
  exitToldBy?(event: ClusterEvent): { pod: string; code: number; reason: string } | undefined;
  /** For a kind that also recreates pods with no fault: the pod that this Event says was recreated for one. */
  recreatedBy?(event: ClusterEvent): string | undefined;
  /** Whether an Event on the job or a child says that a pod or a child could not be created. */
  isCreationFailure(event: ClusterEvent): boolean;
  /** The spec for Run Again, without what controllers added and what would tie the copy to this job. */
  copySpec: SpecCopier;
  /** For a kind whose own pod templates do not place all its pods: how a copy is kept off a node. */
  avoidNode?: NodeAvoider;
  /** The child that has its pod templates, where it has none itself. */
  templatesIn?: ResourceType;
  /** The finalizer that its operator holds while it stops a deleted job. */
  finalizer?: string;
  /** For a kind whose jobs can run on pods that they do not own. A host is a named set of such pods. */
  sharing?: {
    hostOf(pod: Pod): string | undefined;
    /** Undefined once the job has finished. */
    hostUsedBy(job: KubeObject): string | undefined;
  };
  read(family: Family, context: Context): JobModel;
}

export function isFinished(state: JobState): boolean {
  return state === 'Succeeded' || state === 'Failed';
}

export function isLive(state: JobState): boolean {
  return state === 'Unknown' || state === 'Pending' || state === 'Running' || state === 'Restarting';
}
