import type { JobState, PolicyLine } from '@/lib/api/jobs';
import type { Context, CountCheck, Family, JobKind, JobModel, Observation, Outcome } from '../../job';
import { generated, numbered } from '../../pod-names';
import { BATCH_JOBS, PODS, resourceType, STATEFUL_SETS } from '../../objects/resources';
import type { Ms, Pod } from '../../objects/types';
import {
  endsOf,
  hasFailed,
  hasNotEnded,
  hasSucceeded,
  indexInName,
  isActive,
  isNotTerminating,
  isPending,
  isReady,
  isRunning,
} from '../../pods';
import { after, earliest } from '../../time';
import { span } from '@/lib/util/words';
import { DEFAULT_BACKOFF_LIMIT } from '../batch/job';
import * as common from '../kubeflow/common';
import * as shared from '../shared';
import { copySpec } from './copy';
import { jobNameIn, LABEL_KEYS, roleOf } from './flavour';
import { readMpiJob, type MpiJob } from './job';
import { removalAtFinish, removalOf, workersNeverReplaced, writesFor } from './lifecycle';
import { byName, labelledWithName } from '../../selectors';

const MPI_JOBS = resourceType('mpijobs', 'kubeflow.org', 'MPIJob');
const OPERATOR = 'mpi-operator';
const ISSUES = 'https://github.com/kubeflow/mpi-operator/issues/';

const isEvicted = (pod: Pod): boolean => hasFailed(pod) && pod.reason === 'Evicted';

function launcherSuccess(job: MpiJob): Outcome | undefined {
  const byJob = job.launcherProgress?.outcome;
  if (byJob?.recorded) return byJob.result === 'success' ? { ...byJob, what: 'The launcher succeeded' } : undefined;
  const pods = job.launcher.pods.filter(hasSucceeded);
  return pods.length > 0
    ? { result: 'success', what: 'The launcher succeeded', since: earliest(endsOf(pods, job.events)), pods }
    : undefined;
}

function rerunWarnings({ flavour, policy: { ttlSecondsAfterFinished: ttl } }: MpiJob): string[] {
  if (flavour !== 'v2beta1' || ttl === undefined) return [];
  return [
    `Its TTL deletes the launcher ${span(ttl)} after its end. Unless the success is recorded by then, the training runs again.`,
  ];
}

const currentWorkers = ({ workers }: MpiJob): Pod[] => shared.withinCount(workers.pods, workers.wanted, indexInName);

/** Its TTL may have deleted a launcher that succeeded while the operator was down. */
function restartHazardOf({ flavour, policy, launcher, launcherJob }: MpiJob, state: JobState): string | undefined {
  if (flavour !== 'v2beta1' || policy.ttlSecondsAfterFinished === undefined || state !== 'Running') return undefined;
  return launcherJob || launcher.pods.length > 0
    ? undefined
    : 'The launcher may have finished and been deleted by its TTL. When the operator comes back, it runs the training again. If the training is done, first Complete with an override.';
}

function failureOf(job: MpiJob, hasSuccess: boolean, context: Context): Outcome | undefined {
  const { flavour, launcher, policy } = job;
  const workers = { ...job.workers, pods: currentWorkers(job) };
  if (flavour === 'training') {
    const failed = [launcher, workers].flatMap(({ pods, restartPolicy }) =>
      restartPolicy === 'ExitCode' ? [] : pods.filter(hasFailed),
    );
    return shared.firstOutcome([
      common.failedPodsOutcome(failed, '', job),
      common.backoffOutcome([launcher, workers], policy.backoffLimit),
      shared.deadlineOutcome(job.status.startTime, policy.activeDeadlineSeconds, context),
    ]);
  }
  const byJob = job.launcherProgress?.outcome;
  return shared.firstOutcome([
    byJob?.result === 'failure' && !hasSuccess ? { ...byJob, what: `The launcher failed (${byJob.reason})` } : undefined,
    flavour === 'oldV1' ? common.failedPodsOutcome(launcher.pods.filter(hasFailed), '', job) : undefined,
    flavour === 'v1alpha2' ? undefined : common.failedPodsOutcome(workers.pods.filter(isEvicted), ' by eviction', job),
  ]);
}

function failureRuleOf({ flavour, policy }: MpiJob): string {
  if (flavour === 'training') return 'The launcher or any worker fails, unless its restart policy is ExitCode.';
  if (flavour === 'oldV1') return 'The launcher fails, or a worker is evicted.';
  const limit = policy.backoffLimit === undefined ? `${DEFAULT_BACKOFF_LIMIT} (the default)` : policy.backoffLimit;
  return `The launcher uses up its backoffLimit of ${limit}${flavour === 'v2beta1' ? ', or a worker is evicted' : ''}.`;
}

function policyLines(job: MpiJob): PolicyLine[] {
  const { flavour, policy } = job;
  const ttl = flavour === 'v2beta1' ? 'Only the launcher Job, its pods and their logs are deleted' : undefined;
  return [
    ...[job.launcher, job.workers].map(({ type, restartPolicy, restartPolicyIsDefault }) => ({
      topic: `${type} restarts`,
      text: `${restartPolicy}.`,
      isDefault: restartPolicyIsDefault,
    })),
    shared.deadlineLine(policy.activeDeadlineSeconds),
    { topic: 'At the finish', text: `${removalAtFinish(job).policy}.`, isDefault: policy.cleanPodPolicy === undefined },
    shared.ttlLine(policy.ttlSecondsAfterFinished, ttl),
  ];
}

function countsOf({ flavour, status, launcher, workers }: MpiJob): CountCheck[] {
  const check = ({ type, pods }: common.PolicyReplica, field: 'active' | 'failed', test: (pod: Pod) => boolean): CountCheck => ({
    label: `${type} ${field}`,
    claimed: common.claimedCounts(status, type)[field],
    found: pods.filter(test).length,
    pods,
  });
  if (flavour === 'v1alpha2') return [check(launcher, 'active', isActive), check(workers, 'active', isReady)];
  return [check(launcher, 'active', isRunning), check(workers, 'active', isRunning), check(workers, 'failed', hasFailed)];
}

function launcherBackoff({ launcherProgress }: MpiJob): Pick<Observation, 'notBefore' | 'undatedWaitMs'> {
  return { notBefore: launcherProgress?.backoffEnd, undatedWaitMs: launcherProgress?.undatedWaitMs };
}

function notRunningOf(job: MpiJob): Observation | undefined {
  const { launcher, workers, flavour, pods } = job;
  const withoutWorkers = shared.absentReplicas([workers]);
  if (withoutWorkers) return withoutWorkers;
  // v1alpha2 says Running as soon as the launcher pod exists.
  const isStarting = flavour === 'v1alpha2' && pods.some(isPending);
  const observed = shared.absentReplicas([launcher]) ?? (isStarting ? shared.noPodStarts(job) : shared.noPodRuns(job));
  return observed && { ...observed, ...launcherBackoff(job) };
}

function restartingOf(job: MpiJob, since: Ms | undefined): Observation | undefined {
  if (job.flavour !== 'v1alpha2') {
    const observed = common.restartInTransition(job, [job.launcher, job.workers], since);
    const nextStep =
      'Under ExitCode this operator never replaces a failed pod. Read its log, then delete it so that it is recreated.';
    return observed?.pods?.some(hasFailed) ? { ...observed, nextStep } : observed;
  }
  // v1alpha2 says Restarting from the first failed launcher to the end of the job.
  if (job.launcher.pods.some(hasNotEnded) || job.launcherProgress?.outcome) return undefined;
  return {
    what: 'no new launcher pod has been created',
    since: job.launcherProgress?.undatedWaitMs ? undefined : job.launcherProgress?.backoffEnd,
    ...launcherBackoff(job),
  };
}

function statusMissingCauseOf({ job, events }: MpiJob, context: Context): Observation | undefined {
  const hasSubresource = context.hasStatusSubresource(job.resource);
  const announced = events.some(({ reason, about }) => reason === 'MPIJobSucceeded' && about.uid === job.uid);
  if (hasSubresource ?? !announced) return undefined;
  return {
    what: `the MPIJob CRD ${hasSubresource === false ? 'has' : 'probably has'} no status subresource, so the operator cannot record anything`,
    since: undefined,
    evidence: [
      ...(hasSubresource === false
        ? ['The API server lists no mpijobs/status, so each status write of the operator gets a 404.']
        : []),
      ...(announced ? ['The operator sent an MPIJobSucceeded Event, but wrote no status.'] : []),
    ],
    nextStep:
      'Ask an administrator to add `subresources: {status: {}}` to each version of the CRD. Until then, Complete writes to the job itself.',
    command: 'kubectl edit crd mpijobs.kubeflow.org',
    upstream: { title: 'The MPIJob CRD of Kubeflow 1.1 to 1.3 has no status subresource', url: `${ISSUES}297` },
  };
}

function read(family: Family, context: Context): JobModel {
  const job = readMpiJob(family, context);
  const { flavour, policy, status, launcher, workers } = job;
  const claims = common.claimsOf(job.job, status);
  const success = launcherSuccess(job);
  const retryDelay = {
    title: 'After failed syncs, the operator waits up to 1000 s before it reconciles a job again',
    url: `${ISSUES}134`,
  };
  const rules = {
    successRule: 'The launcher succeeds. Workers only wait for it, and never end by themselves.',
    failureRule: failureRuleOf(job),
  };
  const replicas = workers.wanted > 0 || workers.pods.length > 0 ? [launcher, workers] : [launcher];
  const isTraining = flavour === 'training';
  return {
    ...claims,
    ...rules,
    operator: isTraining ? 'training-operator' : OPERATOR,
    suspendAsked: policy.suspend,
    managedBy: shared.foreignManager(policy.managedBy, isTraining ? common.TRAINING_OPERATOR : 'kubeflow.org/mpi-operator'),
    replicas,
    indexOf: (pod) => (roleOf(pod) === 'Worker' ? indexInName(pod) : undefined),
    deciders: launcher.pods,
    outcome:
      failureOf(job, success !== undefined, context) ??
      (success && {
        ...success,
        evidence: [...(success.evidence ?? []), ...rerunWarnings(job)],
        upstream: !isTraining && claims.hasStatus ? retryDelay : undefined,
      }),
    policy: [...shared.ruleLines(rules), ...policyLines(job)],
    removal: removalOf(job, claims.state),
    expiresAt:
      isTraining && !policy.suspend
        ? after(status.completionTime ?? claims.stateSince, policy.ttlSecondsAfterFinished)
        : undefined,
    restartHazard: restartHazardOf(job, claims.state),
    lostPods: flavour === 'v2beta1' ? currentWorkers(job).filter((pod) => hasFailed(pod) && isNotTerminating(pod)) : [],
    neverReplaced: workersNeverReplaced(job),
    notRunning: notRunningOf(job),
    notPending: shared.allPodsRun(replicas),
    inTransition: claims.state === 'Restarting' ? restartingOf(job, claims.stateSince) : undefined,
    unfinishedDeciders: success ? [] : launcher.pods.filter(isNotTerminating),
    statusMissingCause: statusMissingCauseOf(job, context),
    counts: countsOf(job),
    countsHeldUntil: job.launcherProgress?.backoffEnd,
    writes: writesFor(job, claims.state, context),
  };
}

export const MPI_JOB: JobKind = {
  ...MPI_JOBS,
  label: 'MPIJob',
  apiVersion: 'kubeflow.org/v1',
  operator: OPERATOR,
  copySpec,
  childTypes: [BATCH_JOBS, STATEFUL_SETS],
  selectors: {
    [BATCH_JOBS.resource]: ({ name }) => [byName(`${name}-launcher`)],
    [STATEFUL_SETS.resource]: ({ name }) => [byName(`${name}-worker`)],
    [PODS.resource]: labelledWithName('training.kubeflow.org/job-name', 'mpi_job_name'),
  },
  labelKeys: LABEL_KEYS,
  safeFields: {
    parts: 'runPolicy schedulingPolicy',
    partMaps: 'mpiReplicaSpecs',
    values: 'cleanPodPolicy minAvailable slotsPerWorker launcherCreationPolicy runLauncherAsWorker mpiImplementation',
  },
  rights: [
    { verb: 'patch', resource: MPI_JOBS.resource, subresource: 'status' },
    { verb: 'patch', resource: MPI_JOBS.resource },
    { verb: 'patch', resource: STATEFUL_SETS.resource, subresource: 'scale' },
    { verb: 'delete', resource: STATEFUL_SETS.resource },
    { verb: 'delete', resource: BATCH_JOBS.resource },
    { verb: 'delete', resource: PODS.resource },
  ],
  claim: (labels) => {
    const name = jobNameIn(labels);
    return name ? { resource: MPI_JOBS.resource, name } : undefined;
  },
  replicaTypeOf: roleOf,
  podNamings: ({ name }) => [
    numbered('Worker', `${name}-worker`),
    generated('Launcher', `${name}-launcher`),
    { type: 'Launcher', prefix: `${name}-`, rest: /^launcher$/ },
  ],
  isCreationFailure: ({ type, reason, message }) =>
    ['FailedCreate', 'FailedCreatePod', 'ErrResourceExists'].includes(reason) ||
    (type === 'Warning' && reason === 'MPIJobFailed' && /creat/i.test(message)),
  read,
};
