// What becomes of a RayJob's cluster, and how to write to the job.
import type { JobState } from '@/lib/api/jobs';
import { isFinished, type Context, type Removal, type Writes } from '../../model';
import type { Pod } from '../../objects/types';
import { COMPLETED_REASON, deleteEach, ownersOf, patchStatus, targetOf, type Recipe, type Refusal } from '../../plans/steps';
import { hasNotEnded, isNotTerminating } from '../../pods';
import { after, iso } from '../../time';
import { joined, span } from '../../words';
import { suspendWrites } from '../shared';
import { RAY_CLUSTERS, replicaTypeOf, type RayJob } from './job';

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

/** For a job that has not finished: what a success would bring. */
function deletionsOf({ spec, status, borrowsCluster }: RayJob, state: JobState): Deletion[] {
  const { jobStatus, jobDeploymentStatus } = isFinished(state)
    ? status
    : { jobStatus: 'SUCCEEDED', jobDeploymentStatus: 'Complete' };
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

/** The deletions whose time has come, the earliest first. */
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
  // An earlier rule that has done its work does not make a later one overdue.
  const unmet = due.find((deletion) => clusterPods.some((pod) => isNotTerminating(pod) && takes(deletion, pod)));
  return {
    pods: clusterPods.filter((pod) => due.some((deletion) => takes(deletion, pod))),
    policy: policyAtFinish(job, state),
    dueAt: after(job.endedAt, unmet?.seconds),
    optional: clusterPods,
  };
}

function remove({ cluster, layout }: RayJob, pods: Pod[], due: Deletion[]): Recipe | Refusal {
  const keepsHead = due.length > 0 && due.every(({ policy }) => policy === 'DeleteWorkers') && pods.every(isWorker);
  if (!keepsHead) {
    const clusters = deleteEach(ownersOf(pods, RAY_CLUSTERS), ' with its pods, as a deleted pod would come back');
    const isLeftBehind = ({ owner }: Pod): boolean => !owner;
    return { steps: [...clusters, ...deleteEach(pods.filter(isLeftBehind))], warnings: [] };
  }
  if (!cluster) return { refusal: 'Its RayCluster is not at hand, and would make deleted workers again.' };
  const patch = [
    { op: 'test', path: '/metadata/resourceVersion', value: cluster.resourceVersion },
    ...layout.workerGroupSpecs.map((_, index) => ({ op: 'add', path: `/spec/workerGroupSpecs/${index}/suspend`, value: true })),
  ];
  const description = `Suspend every worker group of RayCluster ${cluster.name}, so that the workers do not come back`;
  return { steps: [{ op: 'patch', target: targetOf(cluster), patch, description }, ...deleteEach(pods)], warnings: [] };
}

function complete(ray: RayJob, state: JobState, context: Context): Recipe {
  const status = {
    jobDeploymentStatus: 'Complete',
    jobStatus: 'SUCCEEDED',
    // Without it the operator panics on every pass over this job.
    endTime: iso(context.clock.now),
    succeeded: ray.status.succeeded + 1,
    message: `${COMPLETED_REASON}: completed by ${context.user}.`,
  };
  const isTimed = deletionsOf(ray, state).some(
    ({ policy, seconds }) => DELETIONS.has(policy) && (seconds > 0 || policy === 'DeleteSelf'),
  );
  return {
    steps: [patchStatus(ray.job, status, `Set Complete, SUCCEEDED and endTime on RayJob ${ray.job.name}`, context)],
    warnings: [
      ...(ray.submitted ? [] : ['This does not stop the Ray job: on a cluster that stays, it runs on.']),
      ...(isTimed ? [`This starts the TTL: ${policyAtFinish(ray, state)}.`] : []),
    ],
    reaches: ['Succeeded'],
  };
}

export function writesFor(ray: RayJob, state: JobState, context: Context): Writes {
  const suspension = suspendWrites(ray.job, (suspend) => ({ suspend }));
  const refusal =
    'A RayJob that shares its cluster, or lacks shutdownAfterJobFinishes, would turn ValidationFailed for good while its pods run on.';
  return {
    complete: () => complete(ray, state, context),
    remove: (pods) => remove(ray, pods, dueDeletions(ray, state, context)),
    resume: suspension.resume,
    suspend: ray.spec.shutdownAfterJobFinishes && !ray.borrowsCluster ? suspension.suspend : () => ({ refusal }),
  };
}
