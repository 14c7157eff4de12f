import * as z from 'zod';
import type { JobCondition, JobState } from '@/lib/api/jobs';
import {
  isFinished,
  type Claim,
  type Context,
  type Family,
  type JobKind,
  type JobModel,
  type Observation,
  type Replica,
  type Role,
} from '../../job';
import { fields, isBlank, list, text, textOrEmpty } from '../../objects/loose';
import { generated, type PodNaming } from '../../pod-names';
import { BATCH_JOBS, PODS, resourceType } from '../../objects/resources';
import { conditionList, readPart, trueCondition } from '../../objects/schema';
import { COMPLETED_REASON } from '../../steps';
import { hasNotEnded, isNotTerminating, isReady, newestTimeOn } from '../../pods';
import { iso, latest, SECOND } from '../../time';
import { podsThat } from '@/lib/util/words';
import { absentReplicas, allPodsRun, deadlineLine, foreignManager, noPodLeft, ruleLines } from '../shared';
import { avoidNode, copySpec } from './copy';
import {
  clusterNameOf,
  FAULT_TOLERANCE,
  GENERATED_SUFFIX,
  LABELS,
  RAY_CLUSTERS,
  readRayJob,
  replicaTypeOf,
  SUBMITTER,
  type RayJob,
} from './job';
import { policyAtFinish, removalOf, writesFor } from './lifecycle';
import { missedSuccessOf, PATIENCE_SECONDS, replacedHeadOf, verdictOf } from './verdict';
import { byLabel, byName, labelledWithName, namesOf } from '../../selectors';

const RAY_JOBS = resourceType('rayjobs', 'ray.io', 'RayJob');
const OPERATOR = 'kuberay';

const STATES = new Map<string, JobState>([
  ['Running', 'Running'],
  ['Retrying', 'Restarting'],
  ['Suspending', 'Suspended'],
  ['Suspended', 'Suspended'],
  ['Complete', 'Succeeded'],
  ['Failed', 'Failed'],
  ['ValidationFailed', 'Failed'],
]);

const clusterStatus = z.object({ conditions: conditionList });

const RULES = {
  successRule:
    'Ray reports SUCCEEDED, and the submitter has exited or five minutes have passed. Head and workers never end by themselves.',
  failureRule: 'Ray reports a failure or the submitter fails, with no retry left; or a deadline passes.',
};

function replicasOf(ray: RayJob): Replica[] {
  const { job, layout, submitterPods, submitterContainer, clusterPods, spec, status, borrowsCluster } = ray;
  const pods = [...submitterPods, ...clusterPods];
  const replica = (type: string, role: Role, wanted: number, container?: string): Replica => {
    const own = pods.filter((pod) => replicaTypeOf(pod) === type);
    const present = type === SUBMITTER ? own.length : own.filter(hasNotEnded).length;
    // The submitter is made only once the cluster is up.
    const isDue = type !== SUBMITTER || status.jobDeploymentStatus === 'Running';
    return {
      type,
      role,
      wanted,
      pods: own,
      container,
      absent: isDue ? Math.max(0, wanted - present) : 0,
      startsFreely: true,
      namePrefix: type === SUBMITTER ? undefined : clusterNameOf(job),
      relaysOneError: true,
      enough: role === 'worker' && status.jobDeploymentStatus === 'Running' ? 0 : undefined,
    };
  };
  const workers = layout.workerGroupSpecs.map((group) => {
    const replicas = Math.min(Math.max(group.replicas, group.minReplicas), group.maxReplicas ?? Infinity);
    return replica(group.groupName, 'worker', group.suspend ? 0 : replicas * group.numOfHosts, group.template.containerNames[0]);
  });
  return [
    ...(spec.submissionMode === 'K8sJobMode' ? [replica(SUBMITTER, 'launcher', 1, submitterContainer)] : []),
    ...(borrowsCluster ? [] : [replica('head', 'leader', 1, layout.headGroupSpec.template.containerNames[0]), ...workers]),
  ];
}

function transitionOf({ status, pods, children, submitted, layout }: RayJob): Observation | undefined {
  if (status.jobDeploymentStatus !== 'Retrying' && status.jobDeploymentStatus !== 'Suspending') return undefined;
  const left = pods.filter(hasNotEnded);
  const since = latest([...children, ...pods].map(({ deletionAt }) => deletionAt)) ?? submitted?.since;
  if (left.length > 0) return { what: `${podsThat(left, 'is', 'are')} still there`, since, pods: left };
  return noPodLeft(
    since,
    [layout.headGroupSpec, ...layout.workerGroupSpecs].map(({ template }) => template),
  );
}

function startConditionOf({ status, clusterPods, cluster, borrowsCluster }: RayJob): Observation | undefined {
  const since = latest([status.startTime, ...clusterPods.map(newestTimeOn)]);
  if (status.jobDeploymentStatus === 'Waiting') {
    return {
      what: 'it waits for someone to submit a job to its cluster',
      since,
      pods: clusterPods,
      rule: 'In InteractiveMode a RayJob waits for spec.jobId, and never ends by itself.',
      nextStep: 'Submit a job with `ray job submit` and set spec.jobId, or delete the RayJob to free its GPUs.',
    };
  }
  if (status.jobDeploymentStatus !== 'Initializing') return undefined;
  const failure = trueCondition(cluster ? readPart(cluster, 'status', clusterStatus).conditions : [], 'ReplicaFailure');
  if (failure?.message)
    return { what: `its RayCluster reports: ${failure.message}`, since, nextStep: 'Fix what the message names.' };
  return borrowsCluster
    ? {
        what: 'it waits for the shared RayCluster to be ready',
        since,
        nextStep: 'Check the RayCluster that clusterSelector names.',
      }
    : undefined;
}

function conditionsOf({ status }: RayJob, state: JobState): JobCondition[] {
  const { jobDeploymentStatus, jobStatus, reason, message } = status;
  if (!jobDeploymentStatus) return [];
  const since = iso(isFinished(state) ? status.endTime : status.startTime);
  return [
    {
      type: jobDeploymentStatus,
      status: 'True',
      reason: [reason, jobStatus && `Ray says ${jobStatus}`].filter(Boolean).join('; '),
      message,
      since,
    },
  ];
}

function read(family: Family, context: Context): JobModel {
  const ray = readRayJob(family, context);
  const { spec, status, submitted } = ray;
  const hasStatus = !isBlank(ray.job.status);
  // KubeRay v1.0 writes Complete whatever the result.
  const isFailed = status.jobDeploymentStatus === 'Complete' && status.jobStatus === 'FAILED';
  const state = isFailed ? 'Failed' : (STATES.get(status.jobDeploymentStatus) ?? (hasStatus ? 'Pending' : 'Unknown'));
  const word = state === 'Succeeded' && status.jobStatus === 'STOPPED' ? 'Stopped' : status.jobDeploymentStatus;
  const replicas = replicasOf(ray);
  const isClusterUp =
    spec.submissionMode !== 'InteractiveMode' && status.jobDeploymentStatus !== 'Waiting' && ray.clusterPods.every(isReady);
  const gaveUpOnSubmitter = (status.endTime ?? 0) - (status.rayJobInfo.endTime ?? Infinity) >= PATIENCE_SECONDS * SECOND;
  return {
    ...RULES,
    ...verdictOf(ray, state, context),
    operator: OPERATOR,
    state,
    phase: word && word !== state && !isFailed ? word : undefined,
    stateSince: isFinished(state) ? ray.endedAt : state === 'Running' || state === 'Pending' ? status.startTime : undefined,
    hasStatus,
    conditions: conditionsOf(ray, state),
    suspendAsked: spec.suspend,
    managedBy: foreignManager(spec.managedBy, 'ray.io/kuberay-operator'),
    completedByHand: status.message?.includes(COMPLETED_REASON),
    replicas,
    superseded: ray.supersededPods,
    indexOf: () => undefined,
    deciders: ray.submitterPods,
    policy: [
      ...ruleLines(RULES),
      {
        topic: 'Retries',
        text: `${Math.min(status.failed, spec.backoffLimit)} of ${spec.backoffLimit} used, each on a new cluster.`,
        isDefault: spec.backoffLimit === 0,
      },
      deadlineLine(spec.activeDeadlineSeconds),
      {
        topic: 'At the finish',
        text: `${policyAtFinish(ray, state).replace(/^./, (first) => first.toUpperCase())}. The submitter always stays.`,
        isDefault: !spec.shutdownAfterJobFinishes && !spec.deletionStrategy,
      },
    ],
    removal: removalOf(ray, state, context),
    notRunning: absentReplicas(replicas.filter(({ type }) => type === 'head')),
    notPending: isClusterUp ? allPodsRun(replicas.filter(({ type }) => type !== SUBMITTER)) : undefined,
    inTransition: transitionOf(ray),
    unfinishedDeciders: submitted?.result === 'success' || gaveUpOnSubmitter ? [] : ray.submitterPods.filter(isNotTerminating),
    successMissed: missedSuccessOf(ray),
    leaderReplaced: state === 'Running' ? replacedHeadOf(ray) : undefined,
    startsWhen: startConditionOf(ray),
    counts: [],
    writes: writesFor(ray, state, context),
  };
}

const clusterClaim = (cluster: string): Claim => ({
  resource: RAY_CLUSTERS.resource,
  name: cluster.replace(GENERATED_SUFFIX, ''),
});

/** KubeRay cuts what comes before the type of node to this length. */
const MAX_STEM = 50;

const podNamings: JobKind['podNamings'] = ({ name, spec, status }) => {
  const cluster = text(fields(status).rayClusterName);
  const submitter = generated(SUBMITTER, name);
  if (!cluster || !isBlank(fields(spec).clusterSelector)) return [submitter];
  const groups = list(fields(fields(spec).rayClusterSpec).workerGroupSpecs).map(({ groupName }) => textOrEmpty(groupName));
  // Older releases put the group's name last, or give the head no suffix.
  const ofGroup = (group: string): PodNaming[] => [
    generated(group, `${`${cluster}-${group}`.slice(0, MAX_STEM)}-worker`),
    generated(group, `${cluster}-worker-${group}`),
  ];
  return [
    submitter,
    generated('head', `${cluster.slice(0, MAX_STEM)}-head`),
    { type: 'head', prefix: `${cluster}-`, rest: /^head$/ },
    ...groups.flatMap(ofGroup),
  ];
};

/** KubeRay deletes a head whose container has ended, and prints Go's form of its last state. */
const DELETED_HEAD = /^Deleted head Pod [^\s/]+\/([^\s;]+); .*?ExitCode:([1-9]\d*),Signal:\d+,Reason:(\w*)/;

const exitToldBy: JobKind['exitToldBy'] = (event) => {
  const [, pod, code, reason = ''] = (event.reason === 'DeletedHeadPod' && DELETED_HEAD.exec(event.message)) || [];
  return pod ? { pod, code: Number(code), reason } : undefined;
};

export const RAY_JOB: JobKind = {
  ...RAY_JOBS,
  label: 'RayJob',
  apiVersion: 'ray.io/v1',
  operator: OPERATOR,
  copySpec,
  avoidNode,
  finalizer: 'ray.io/rayjob-finalizer',
  sharing: {
    hostOf: (pod) => pod.labels[LABELS.cluster],
    hostUsedBy: ({ spec, status, deletionAt }) => {
      const state = STATES.get(text(fields(status).jobDeploymentStatus) ?? '') ?? 'Pending';
      return isFinished(state) || deletionAt !== undefined
        ? undefined
        : text(fields(fields(spec).clusterSelector)[LABELS.cluster]);
    },
  },
  childTypes: [RAY_CLUSTERS, BATCH_JOBS],
  selectors: {
    [RAY_CLUSTERS.resource]: labelledWithName(LABELS.originName),
    [BATCH_JOBS.resource]: ({ name }) => [byName(name)],
    [PODS.resource]: ({ name }, found) => [
      byLabel('job-name', name),
      ...namesOf(found, RAY_CLUSTERS.resource).map((cluster) => byLabel(LABELS.cluster, cluster)),
    ],
  },
  labelKeys: Object.values(LABELS),
  safeFields: {
    parts: `rayClusterSpec headGroupSpec workerGroupSpecs gcsFaultToleranceOptions submitterConfig submitterPodTemplate
      deletionStrategy deletionRules onSuccess onFailure condition`,
    values: `groupName numOfHosts rayVersion submissionMode shutdownAfterJobFinishes preRunningDeadlineSeconds ttlSeconds policy
      jobStatus jobDeploymentStatus`,
    maps: 'clusterSelector',
  },
  annotationKeys: [FAULT_TOLERANCE],
  rights: [
    { verb: 'patch', resource: RAY_JOBS.resource, subresource: 'status' },
    { verb: 'patch', resource: RAY_JOBS.resource },
    { verb: 'patch', resource: RAY_CLUSTERS.resource },
    { verb: 'delete', resource: RAY_CLUSTERS.resource },
    { verb: 'delete', resource: BATCH_JOBS.resource },
    { verb: 'delete', resource: PODS.resource },
  ],
  claim: (labels) => {
    const origin = labels[LABELS.originKind] === RAY_JOBS.kind ? labels[LABELS.originName] : undefined;
    if (origin) return { resource: RAY_JOBS.resource, name: origin };
    const cluster = labels[LABELS.cluster];
    return cluster ? clusterClaim(cluster) : undefined;
  },
  aliases: (job) => {
    const current = clusterNameOf(job);
    const claims = [{ resource: RAY_CLUSTERS.resource, name: job.name }, ...(current ? [clusterClaim(current)] : [])];
    return isBlank(fields(job.spec).clusterSelector) ? claims : [];
  },
  // A name alone is weak evidence, so it brings in only pods that are already terminating, which Clean Up never touches.
  adopts: (job, { labels, deletionAt }) => {
    const cluster = labels[LABELS.cluster];
    if (cluster === undefined || labels[LABELS.originKind] === RAY_JOBS.kind) return true;
    return cluster === clusterNameOf(job) || (deletionAt !== undefined && GENERATED_SUFFIX.test(cluster));
  },
  replicaTypeOf,
  podNamings,
  exitToldBy,
  isCreationFailure: ({ reason }) => reason === 'FailedCreate' || reason.startsWith('FailedToCreate'),
  read,
};
