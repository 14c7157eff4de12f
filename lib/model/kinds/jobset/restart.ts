// How a JobSet, or the TrainJob above one, is restarted.
import type { Context, RestartWay } from '../../job';
import type { Ms } from '../../objects/types';
import { patchStatus } from '../../steps';
import { earliest } from '../../time';
import { named } from '@/lib/util/words';
import { restartOfJobs } from '../batch/restart';
import { hasJobSucceeded, type JobSet } from './set';
import { verdictOf } from './verdict';

/** The controller deletes each Job in the foreground and creates it again, and Kueue sees no suspension. */
function keepingAdmission({ object, status, pods }: JobSet, context: Context): RestartWay {
  const restarts = status.restarts + 1;
  return {
    by: 'operator',
    steps: [patchStatus(object, { restarts }, `Set status.restarts to ${restarts} on JobSet ${object.name}`, context)],
    warnings: [
      'Every pod runs again, those that succeeded too.',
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
  // Of several Jobs, one would start again while the pods of another still run.
  const isOneJob = set.groups.reduce((sum, { replicas }) => sum + replicas, 0) === 1;
  if (isAdmitted && isOneJob && set.spec.failurePolicy?.restartStrategy !== 'InPlaceRestart')
    return keepingAdmission(set, context);
  const done = jobs.filter(hasJobSucceeded);
  const way = restartOfJobs(jobs.filter((job) => !hasJobSucceeded(job)));
  if ('refusal' in way || done.length === 0) return way;
  return { ...way, warnings: [...way.warnings, `Finished Jobs are not run again: ${named(done)}.`] };
}
