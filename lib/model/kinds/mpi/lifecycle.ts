// What happens to an MPIJob's pods, and how to write to it.
import type { JobState } from '@/lib/api/jobs';
import { isFinished, type Context, type Removal, type RestartWay, type Writes } from '../../job';
import { BATCH_JOBS, STATEFUL_SETS } from '../../objects/resources';
import { trueCondition } from '../../objects/schema';
import type { KubeObject, Pod } from '../../objects/types';
import { deleteEach, ownersOf, patchStatus, type Recipe, type Refusal, type Step } from '../../steps';
import { hasEnded, hasNotEnded, hasSucceeded, isActive, isNotTerminating } from '../../pods';
import { iso } from '../../time';
import { finishConsequences, finishedStatus, isRunningOrPending, sourceOfPolicy } from '../kubeflow/common';
import { completedCondition, restartRunningAll, suspendWrites, tooOldToRestart } from '../shared';
import type { MpiJob } from './job';

/** mpi-operator keeps reconciling a job whose outcome has no completionTime, as after an eviction. */
function isOutcomeProvisional({ flavour, status }: MpiJob): boolean {
  if (flavour === 'v2beta1') return status.completionTime === undefined;
  const failed = trueCondition(status.conditions, 'Failed');
  return (
    flavour === 'oldV1' && failed !== undefined && (status.completionTime === undefined || failed.reason === 'MPIJobEvicted')
  );
}

export function removalAtFinish({ flavour, policy, pods, launcher, workers }: MpiJob): Removal {
  const inEffect = policy.cleanPodPolicy ?? 'None';
  const source = sourceOfPolicy(policy.cleanPodPolicy, inEffect);
  if (flavour === 'training') {
    if (inEffect === 'None') return { pods: [], policy: `${source} keeps every pod`, optional: pods };
    if (inEffect !== 'Running') return { pods, policy: `${source} removes every pod, the launcher too`, optional: [] };
    return {
      pods: pods.filter(isRunningOrPending),
      policy: `${source} removes the pods that still run and keeps those that ended`,
      optional: pods,
    };
  }
  const optional = [...launcher.pods.filter(hasNotEnded), ...workers.pods];
  if (inEffect !== 'Running' && inEffect !== 'All') return { pods: [], policy: `${source} keeps every pod`, optional };
  if (inEffect === 'All' || flavour === 'v1alpha2')
    return { pods: workers.pods, policy: `${source} removes the workers and keeps the launcher`, optional };
  return {
    pods: workers.pods.filter(isRunningOrPending),
    policy: `${source} removes the workers that still run and keeps the launcher`,
    optional,
  };
}

function deletedBySuspension({ flavour, policy, pods, workers }: MpiJob): Pod[] {
  if (flavour === 'training') return pods;
  const takesEnded = new Set(policy.cleanPodPolicy === 'Running' ? [] : workers.pods);
  return pods.filter((pod) => hasNotEnded(pod) || takesEnded.has(pod));
}

export function workersNeverReplaced({ flavour, policy, workers }: MpiJob): Pod[] {
  const keepsEnded = flavour === 'v2beta1' && policy.cleanPodPolicy === 'Running';
  return keepsEnded ? workers.pods.filter((pod) => hasEnded(pod) && isNotTerminating(pod)) : [];
}

function restartWayOf({ flavour, job, pods }: MpiJob, context: Context): RestartWay {
  if (flavour === 'v1alpha2' || flavour === 'oldV1') return tooOldToRestart('an mpi-operator', 'v0.4');
  if (context.hasStatusSubresource(job.resource) === false)
    return { refusal: 'The MPIJob CRD has no status subresource, so the operator could not record that the job has stopped.' };
  return restartRunningAll(pods);
}

/** A launcher Job between two tries. It makes a new pod after its back-off, whatever the MPIJob says. */
function launcherJobInBackoff({ launcherJob, launcherProgress, launcher }: MpiJob): KubeObject | undefined {
  const isDue = (launcherProgress?.wanted ?? 0) > 0 && !launcher.pods.some(isActive);
  return isDue && launcherJob?.deletionAt === undefined ? launcherJob : undefined;
}

export function removalOf(job: MpiJob, state: JobState): Removal {
  if (state === 'Suspended') {
    return {
      pods: job.policy.suspend ? deletedBySuspension(job) : [],
      policy: 'suspension removes the workers and stops the launcher',
      optional: [],
    };
  }
  const isWorking = state === 'Failed' && isOutcomeProvisional(job) && job.launcher.pods.some(isActive);
  const overrideBecause = isWorking
    ? 'The launcher still runs and this failure is not final: the job can still succeed.'
    : undefined;
  return { ...removalAtFinish(job), stillWorking: isWorking, overrideBecause };
}

function remove(mpi: MpiJob, state: JobState, pods: Pod[], context: Context): Recipe | Refusal {
  const { job, flavour, status } = mpi;
  if (flavour === 'oldV1' && trueCondition(status.conditions, 'Failed')?.reason === 'MPIJobEvicted') {
    return { refusal: 'This operator continues after an eviction and would recreate the pods. Delete the job to stop it.' };
  }
  const finalize = `Set completionTime on MPIJob ${job.name}, so that the operator does not recreate the workers`;
  const isProvisional = isFinished(state) && isOutcomeProvisional(mpi);
  const scaleDowns = ownersOf(pods, STATEFUL_SETS).map((target): Step => ({
    op: 'patch',
    target,
    subresource: 'scale',
    patch: { metadata: { uid: target.uid }, spec: { replicas: 0 } },
    description: `Scale StatefulSet ${target.name} to 0, because a deleted pod would be recreated`,
  }));
  const launcherJobs = ownersOf(pods, BATCH_JOBS);
  const retrying = launcherJobs.length === 0 ? launcherJobInBackoff(mpi) : undefined;
  const bare = pods.filter(({ owner }) => owner?.kind !== STATEFUL_SETS.kind && owner?.kind !== BATCH_JOBS.kind);
  return {
    steps: [
      ...(isProvisional ? [patchStatus(job, { completionTime: iso(context.clock.now) }, finalize, context)] : []),
      ...scaleDowns,
      ...deleteEach(launcherJobs, ' with its pods, because a deleted pod would be replaced'),
      ...deleteEach(retrying ? [retrying] : [], ' with its ended pods, because it would start a new launcher'),
      ...deleteEach(bare),
    ],
    warnings: [],
    podsToFollow: retrying && mpi.launcher.pods,
  };
}

function complete(mpi: MpiJob, context: Context): Recipe {
  const { job, flavour, status, policy, launcher, pods } = mpi;
  const conditions = status.conditions.filter(({ type }) => type !== 'Restarting');
  const finished = finishedStatus({ ...status, conditions }, completedCondition('Succeeded', context), context);
  // mpi-operator does not refresh the launcher's count once the job has finished.
  const counts = launcher.pods.some(hasSucceeded) ? { replicaStatuses: { Launcher: { active: null, succeeded: 1 } } } : {};
  const keepsLauncher = launcher.pods.some(isActive) && 'The launcher still runs, and mpi-operator leaves it running.';
  const retriesLauncher = launcherJobInBackoff(mpi) && 'The launcher Job has not finished, and still starts a new pod.';
  const warning = keepsLauncher || retriesLauncher;
  return {
    steps: [patchStatus(job, { ...finished, ...counts }, `Set Succeeded and completionTime on MPIJob ${job.name}`, context)],
    ...(flavour === 'training' ? finishConsequences(policy, pods) : { warnings: warning ? [warning] : [] }),
    reaches: ['Succeeded'],
  };
}

export function writesFor(job: MpiJob, state: JobState, context: Context): Writes {
  const canSuspend = job.flavour === 'v2beta1' || job.flavour === 'training';
  return {
    complete: () => complete(job, context),
    remove: (pods) => remove(job, state, pods, context),
    restartWay: () => restartWayOf(job, context),
    ...(canSuspend ? suspendWrites(job.job, (suspend) => ({ runPolicy: { suspend } }), deletedBySuspension(job)) : {}),
  };
}
