// What happens to a RayJob's cluster, and how to write to the job.
import type { JobState } from '@/lib/api/jobs';
import { isFinished, type Context, type Removal, type RestartWay, type Writes } from '../../job';
import type { Pod } from '../../objects/types';
import { COMPLETED_REASON, deleteEach, ownersOf, patchStatus, targetOf, type Recipe, type Refusal } from '../../steps';
import { hasNotEnded, isNotTerminating } from '../../pods';
import { after, iso } from '../../time';
import { joined, span } from '@/lib/util/words';
import { suspendWrites } from '../shared';
import { RAY_CLUSTERS, replicaTypeOf, type RayJob } from './job';
import { isFirstHeadRunning, missedSuccessOf } from './verdict';

/** What each policy removes. */
const DELETIONS = new Map([
  ['DeleteSelf', 'the RayJob with its cluster'],
  ['DeleteCluster', 'the cluster'],
  ['DeleteWorkers', 'the workers'],
]);

interface Deletion {
  policy: string;
  seconds: number;
}

/** A job that Ray has stopped is completed as stopped. */
const completedStatusOf = ({ jobStatus }: RayJob['status']): string => (jobStatus === 'STOPPED' ? jobStatus : 'SUCCEEDED');

/** For a job that has not finished: what would be deleted after Complete. */
function deletionsOf({ spec, status, borrowsCluster }: RayJob, state: JobState): Deletion[] {
  const { jobStatus, jobDeploymentStatus } = isFinished(state)
    ? status
    : { jobStatus: completedStatusOf(status), jobDeploymentStatus: 'Complete' };
  const { deletionStrategy: strategy, ttlSecondsAfterFinished: seconds } = spec;
  if (borrowsCluster || jobDeploymentStatus === 'ValidationFailed') return [];
  if (strategy?.deletionRules.length) {
    return strategy.deletionRules
      .filter(({ condition }) => condition.jobStatus === jobStatus || condition.jobDeploymentStatus === jobDeploymentStatus)
      .map(({ policy, condition }) => ({ policy, seconds: condition.ttlSeconds }));
  }
  if (strategy?.onSuccess || strategy?.onFailure) {
    const policy = (jobStatus === 'SUCCEEDED' ? strategy.onSuccess : jobStatus === 'FAILED' ? strategy.onFailure : undefined)
      ?.policy;
    return policy ? [{ policy, seconds }] : [];
  }
  return spec.shutdownAfterJobFinishes ? [{ policy: 'DeleteCluster', seconds }] : [];
}

export function policyAtFinish(job: RayJob, state: JobState): string {
  if (job.borrowsCluster) return 'its cluster is shared, and never removed';
  const removals = deletionsOf(job, state).flatMap(({ policy, seconds }) => {
    const what = DELETIONS.get(policy);
    return what ? [`${what} ${seconds === 0 ? 'at the finish' : `${span(seconds)} after the finish`}`] : [];
  });
  return removals.length > 0
    ? `the operator removes ${joined(removals)}`
    : 'no shutdown or deletion policy applies, so the cluster stays';
}

const isWorker = (pod: Pod): boolean => replicaTypeOf(pod) !== 'head';

/** The deletions that are due, the earliest first. */
function dueDeletions(job: RayJob, state: JobState, { clock }: Context): Deletion[] {
  const isDue = ({ seconds }: Deletion): boolean =>
    isFinished(state) ? clock.hasPassed(after(job.endedAt, seconds) ?? Infinity) : seconds === 0;
  return deletionsOf(job, state)
    .filter((deletion) => DELETIONS.has(deletion.policy) && isDue(deletion))
    .sort((a, b) => a.seconds - b.seconds);
}

const takes = ({ policy }: Deletion, pod: Pod): boolean => policy !== 'DeleteWorkers' || isWorker(pod);

export function removalOf(job: RayJob, state: JobState, context: Context): Removal {
  const { clusterPods, spec } = job;
  if (state === 'Suspended') {
    return {
      pods: spec.suspend ? job.pods.filter(hasNotEnded) : [],
      policy: 'suspension removes the cluster and the submitter',
      optional: [],
    };
  }
  const due = dueDeletions(job, state, context);
  const isUnasked =
    missedSuccessOf(job) !== undefined || (state === 'Failed' && job.status.jobStatus === 'RUNNING' && due.length === 0);
  const mayStillTrain = isUnasked && isFirstHeadRunning(job);
  // An earlier rule that has done its work does not make a later one overdue.
  const unmet = due.find((deletion) => clusterPods.some((pod) => isNotTerminating(pod) && takes(deletion, pod)));
  return {
    pods: clusterPods.filter((pod) => due.some((deletion) => takes(deletion, pod))),
    policy: policyAtFinish(job, state),
    dueAt: after(job.endedAt, unmet?.seconds),
    optional: clusterPods,
    stillWorking: mayStillTrain && due.length === 0,
    overrideBecause: mayStillTrain
      ? 'Ray never reported the end of this job, so the training may still run on its cluster.'
      : undefined,
  };
}

function remove({ cluster, layout }: RayJob, pods: Pod[], due: Deletion[]): Recipe | Refusal {
  const keepsHead = due.length > 0 && due.every(({ policy }) => policy === 'DeleteWorkers') && pods.every(isWorker);
  if (!keepsHead) {
    const clusters = deleteEach(ownersOf(pods, RAY_CLUSTERS), ' with its pods, because a deleted pod would be recreated');
    const isLeftBehind = ({ owner }: Pod): boolean => !owner;
    return { steps: [...clusters, ...deleteEach(pods.filter(isLeftBehind))], warnings: [] };
  }
  if (!cluster) return { refusal: 'Its RayCluster cannot be seen, and would recreate deleted workers.' };
  const patch = [
    { op: 'test', path: '/metadata/resourceVersion', value: cluster.resourceVersion },
    ...layout.workerGroupSpecs.map((_, index) => ({ op: 'add', path: `/spec/workerGroupSpecs/${index}/suspend`, value: true })),
  ];
  const description = `Suspend every worker group of RayCluster ${cluster.name}, so that the workers are not recreated`;
  return { steps: [{ op: 'patch', target: targetOf(cluster), patch, description }, ...deleteEach(pods)], warnings: [] };
}

function complete(ray: RayJob, state: JobState, context: Context): Recipe {
  const jobStatus = completedStatusOf(ray.status);
  const status = {
    jobDeploymentStatus: 'Complete',
    jobStatus,
    // Without it the operator panics on every pass over this job.
    endTime: iso(context.clock.now),
    succeeded: ray.status.succeeded + Number(jobStatus === 'SUCCEEDED'),
    message: `${COMPLETED_REASON}: completed by ${context.user}.`,
  };
  const deletions = deletionsOf(ray, state).filter(({ policy }) => DELETIONS.has(policy));
  const isTimed = deletions.some(({ policy, seconds }) => seconds > 0 || policy === 'DeleteSelf');
  const said = ray.status.jobStatus;
  const hasRayEnded = said === jobStatus || said === 'FAILED';
  return {
    steps: [patchStatus(ray.job, status, `Set Complete, ${jobStatus} and endTime on RayJob ${ray.job.name}`, context)],
    warnings: [
      ...(said === jobStatus ? [] : [`Ray says ${said || 'nothing yet'}. This permanently replaces that with SUCCEEDED.`]),
      ...(hasRayEnded ? [] : ['This does not stop the Ray job: if its cluster is kept, it keeps running.']),
      ...(isTimed ? [`This starts the TTL: ${policyAtFinish(ray, state)}.`] : []),
    ],
    podsToFollow: deletions.some(({ policy, seconds }) => policy === 'DeleteSelf' && seconds === 0) ? ray.pods : undefined,
    reaches: ['Succeeded'],
  };
}

function whyNoSuspend({ spec, status, borrowsCluster }: RayJob): string | undefined {
  if (!spec.shutdownAfterJobFinishes || borrowsCluster)
    return 'A RayJob that shares its cluster, or lacks shutdownAfterJobFinishes, would become ValidationFailed permanently while its pods keep running.';
  return status.jobDeploymentStatus === 'Waiting'
    ? 'KubeRay ignores suspend while a RayJob waits for a submission. Delete the RayJob to free its GPUs.'
    : undefined;
}

function restartWayOf(ray: RayJob): RestartWay {
  const { submissionMode } = ray.spec;
  const { jobDeploymentStatus, jobStatus } = ray.status;
  if (submissionMode === 'InteractiveMode')
    return { refusal: 'In InteractiveMode a person submitted the job, and nothing would submit it to the new cluster.' };
  const refusal = whyNoSuspend(ray);
  if (refusal) return { refusal };
  if (jobDeploymentStatus === 'Retrying') return { refusal: 'KubeRay is restarting it already.' };
  if (['SUCCEEDED', 'STOPPED', 'FAILED'].includes(jobStatus))
    return { refusal: `Ray says ${jobStatus}, so the run is over. A restart would run the training again.` };
  return { by: 'suspension', warnings: ['It gets a new RayCluster. All that the old one holds in memory is lost.'] };
}

export function writesFor(ray: RayJob, state: JobState, context: Context): Writes {
  // The submitter Job is deleted too, with its ended pods.
  const suspension = suspendWrites(ray.job, (suspend) => ({ suspend }), ray.pods);
  const refusal = whyNoSuspend(ray);
  const newHead = 'KubeRay then creates a new head pod. Without GCS fault tolerance, the run does not continue there.';
  return {
    complete: () => complete(ray, state, context),
    remove: (pods) => remove(ray, pods, dueDeletions(ray, state, context)),
    restartWay: () => restartWayOf(ray),
    resume: suspension.resume,
    suspend: refusal ? () => ({ refusal }) : suspension.suspend,
    afterPodsGo: (gone) => (state === 'Running' && !gone.every(isWorker) ? { warnings: [newHead] } : undefined),
  };
}
