// TFJob, PyTorchJob, XGBoostJob, PaddleJob, JAXJob and MXJob.
import type { JobState, PolicyLine } from '@/lib/api/jobs';
import type { Context, CountCheck, JobKind, JobModel, Removal } from '../../job';
import { fields } from '../../objects/loose';
import { numbered } from '../../pod-names';
import { PODS, resourceType, SERVICES } from '../../objects/resources';
import { hasFailed, hasSucceeded, isRunning } from '../../pods';
import { after } from '../../time';
import { absentReplicas, allPodsRun, deadlineLine, foreignManager, noPodRuns, ruleLines, ttlLine } from '../shared';
import { claimedCounts, claimsOf, isRunningOrPending, restartInTransition, sourceOfPolicy, TRAINING_OPERATOR } from './common';
import { specCopierFor } from './copy';
import { deniedRetryOf, exitsInEvents, failureOf, retryableCodes } from './failure';
import { FRAMEWORKS, type Framework } from './frameworks';
import { trainingJobReader, type TrainingJob } from './job';
import { jobNameIn, LABEL_KEYS, replicaIndexOf, replicaTypeOf } from './labels';
import { successOf } from './success';
import { writesFor } from './writes';
import { labelledWithName } from '../../selectors';

const OPERATOR = 'training-operator';
const MASTER_IGNORED = {
  title: 'The v1alpha2 controller let only Workers decide success',
  url: 'https://github.com/kubeflow/trainer/issues/634',
  fixedIn: 'v0.3',
};

function removalAtFinish({ policy, era, framework, pods }: TrainingJob): Removal {
  const inEffect = policy.cleanPodPolicy ?? (era.oldDefaults ? framework.oldCleanPodPolicy : 'None');
  const source = sourceOfPolicy(policy.cleanPodPolicy, inEffect);
  if (inEffect === 'None') return { pods: [], policy: `${source} keeps every pod`, optional: pods };
  // The CRD has no enum, and the operator takes any other value for All.
  if (inEffect !== 'Running') return { pods, policy: `${source} removes every pod`, optional: [] };
  const removed = pods.filter(era.flatPolicy ? isRunning : isRunningOrPending);
  return { pods: removed, policy: `${source} removes the pods that still run and keeps those that ended`, optional: pods };
}

function removalOf(job: TrainingJob, state: JobState): Removal {
  if (state !== 'Suspended') return removalAtFinish(job);
  return { pods: job.policy.suspend ? job.pods : [], policy: 'suspension removes every pod', optional: [] };
}

function restartLines(job: TrainingJob): PolicyLine[] {
  const meanings: Partial<Record<string, string>> = {
    Never: 'a failed pod fails the job',
    ExitCode: `${retryableCodes(job)} get a new pod; any other fails the job`,
  };
  return job.replicas.map(({ type, restartPolicy, restartPolicyIsDefault }) => {
    const isDynamic = job.spec.enableDynamicWorker && type === 'Worker';
    const meaning = isDynamic ? 'with dynamic workers, a failed pod does not fail the job' : meanings[restartPolicy];
    return {
      topic: `${type} restarts`,
      text: `${restartPolicy}: ${meaning ?? 'a failed container starts again in its pod'}.`,
      isDefault: restartPolicyIsDefault,
    };
  });
}

function countsOf({ replicas, status }: TrainingJob): CountCheck[] {
  return replicas.flatMap(({ type, pods }) => {
    const claimed = claimedCounts(status, type);
    return [
      { label: `${type} active`, claimed: claimed.active, found: pods.filter(isRunning).length, pods },
      { label: `${type} succeeded`, claimed: claimed.succeeded, found: pods.filter(hasSucceeded).length, pods },
      { label: `${type} failed`, claimed: claimed.failed, found: pods.filter(hasFailed).length, pods },
    ];
  });
}

function read(job: TrainingJob, context: Context): JobModel {
  const { policy, status, replicas } = job;
  const claims = claimsOf(job.job, status);
  const success = successOf(job);
  const limit =
    policy.backoffLimit === undefined ? '' : `, or its containers' restarts reach ${Math.max(policy.backoffLimit, 1)}`;
  const rules = { successRule: success.rule, failureRule: `A pod fails and its restart policy does not retry it${limit}.` };
  const isMasterIgnored = job.era.earliest && replicas.some(({ type }) => type === 'Master' || type === 'Chief');
  return {
    ...claims,
    ...rules,
    operator: OPERATOR,
    suspendAsked: policy.suspend,
    managedBy: foreignManager(policy.managedBy, TRAINING_OPERATOR),
    replicas,
    indexOf: replicaIndexOf,
    deciders: success.deciders,
    outcome:
      failureOf(job, context) ??
      (success.outcome && { ...success.outcome, upstream: isMasterIgnored ? MASTER_IGNORED : undefined }),
    policy: [
      ...ruleLines(rules),
      ...restartLines(job),
      deadlineLine(policy.activeDeadlineSeconds),
      { topic: 'At the finish', text: `${removalAtFinish(job).policy}.`, isDefault: policy.cleanPodPolicy === undefined },
      ttlLine(policy.ttlSecondsAfterFinished),
    ],
    removal: removalOf(job, claims.state),
    // The operator writes no completionTime for a permanent exit code, and then never deletes the job.
    expiresAt: policy.suspend ? undefined : after(status.completionTime ?? claims.stateSince, policy.ttlSecondsAfterFinished),
    notRunning: absentReplicas(replicas) ?? noPodRuns(job),
    notPending: allPodsRun(replicas),
    inTransition: claims.state === 'Restarting' ? restartInTransition(job, replicas, claims.stateSince) : undefined,
    unfinishedDeciders: success.unfinished,
    retryDenied: deniedRetryOf(job, context),
    counts: countsOf(job),
    pastExits: exitsInEvents(job),
    writes: writesFor(job, context),
  };
}

function kindFor(framework: Framework): JobKind {
  const type = resourceType(`${framework.kind.toLowerCase()}s`, 'kubeflow.org', framework.kind);
  const { resource } = type;
  const readJob = trainingJobReader(framework);
  return {
    ...type,
    label: framework.kind,
    apiVersion: 'kubeflow.org/v1',
    operator: OPERATOR,
    copySpec: specCopierFor(framework),
    childTypes: [],
    companionTypes: [SERVICES],
    selectors: { [PODS.resource]: labelledWithName('training.kubeflow.org/job-name', 'job-name') },
    labelKeys: LABEL_KEYS,
    safeFields: {
      parts: 'runPolicy schedulingPolicy elasticPolicy',
      partMaps: framework.specKey,
      values: 'cleanPodPolicy successPolicy minAvailable maxRestarts nprocPerNode enableDynamicWorker jobMode',
    },
    rights: [
      { verb: 'patch', resource, subresource: 'status' },
      { verb: 'patch', resource },
      { verb: 'delete', resource: PODS.resource },
      { verb: 'delete', resource: SERVICES.resource },
    ],
    claim: (labels, containerNames, namespace) => {
      const name = jobNameIn(labels, containerNames, namespace, framework);
      return name ? { resource, name } : undefined;
    },
    replicaTypeOf: (pod) => replicaTypeOf(pod, framework),
    podNamings: ({ name, spec }) =>
      Object.keys(fields(fields(spec)[framework.specKey])).map((one) => numbered(one, `${name}-${one}`)),
    isCreationFailure: ({ reason }) => reason === 'FailedCreatePod',
    read: (family, context) => read(readJob(family), context),
  };
}

export const TRAINING_OPERATOR_KINDS = FRAMEWORKS.map(kindFor);
