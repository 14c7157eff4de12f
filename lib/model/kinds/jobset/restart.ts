// How a JobSet, or the TrainJob above one, is restarted.
import type { Context, RestartWay } from '../../job';
import type { Ms } from '../../objects/types';
import { patchStatus } from '../../steps';
import { earliest } from '../../time';
import { named } from '@/lib/util/words';
import { restartOfJobs } from '../batch/restart';
import { hasJobSucceeded, type JobSet } from './set';
import { verdictOf } from './verdict';

/** By default, one of several Jobs starts again while the pods of another still run. */
function recreatesAfterAllStop({ groups, spec }: JobSet): boolean {
  const { restartStrategy = 'Recreate' } = spec.failurePolicy ?? {};
  const isOneJob = groups.reduce((sum, { replicas }) => sum + replicas, 0) === 1;
  return restartStrategy === 'BlockingRecreate' || (restartStrategy === 'Recreate' && isOneJob);
}

/** The controller deletes each Job in the foreground and creates it again, and Kueue sees no suspension. */
function keepingAdmission({ object, status, pods }: JobSet, context: Context): RestartWay {
  const restarts = status.restarts + 1;
  return {
    by: 'operator',
    steps: [patchStatus(object, { restarts }, `Set status.restarts to ${restarts} on JobSet ${object.name}`, context)],
    warnings: [
      'Every Job runs again, a finished one such as an initializer too.',
      'Under waitForPodsReady, Kueue evicts the job if its new pods are not ready within the recoveryTimeout.',
    ],
    podsToFollow: pods,
    replacesPods: true,
  };
}

/** Its Jobs are created anew at each restart. */
export function restartedAtOf({ status, groups }: JobSet): Ms | undefined {
  return status.restarts > 0 ? earliest(groups.flatMap(({ jobs }) => jobs.map(({ object }) => object?.createdAt))) : undefined;
}

export function restartOfSet(set: JobSet, isAdmitted: boolean, context: Context): RestartWay {
  if (set.lacksJobs) return { refusal: 'Its Jobs cannot be seen, so it is not known which of them would run again.' };
  if (verdictOf(set).restartDue || set.supersededJobs.length > 0)
    return { refusal: 'One of its Jobs has failed, and its failurePolicy restarts it already.' };
  const jobs = set.groups.flatMap((group) => group.jobs);
  if (isAdmitted && recreatesAfterAllStop(set)) return keepingAdmission(set, context);
  const done = jobs.filter(hasJobSucceeded);
  const way = restartOfJobs(jobs.filter((job) => !hasJobSucceeded(job)));
  if ('refusal' in way || done.length === 0) return way;
  return { ...way, warnings: [...way.warnings, `Finished Jobs are not run again: ${named(done)}.`] };
}
