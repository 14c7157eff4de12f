// How a JobSet, or the TrainJob above one, is restarted.
import type { RestartWay } from '../../job';
import { named } from '@/lib/util/words';
import { restartOfJobs } from '../batch/restart';
import { hasJobSucceeded, type JobSet } from './set';
import { verdictOf } from './verdict';

export function restartOfSet(set: JobSet): RestartWay {
  if (set.lacksJobs) return { refusal: 'Its Jobs cannot be seen, so it is not known which of them would run again.' };
  if (verdictOf(set).restartDue || set.supersededJobs.length > 0)
    return { refusal: 'One of its Jobs has failed, and its failurePolicy restarts it already.' };
  const jobs = set.groups.flatMap((group) => group.jobs);
  const done = jobs.filter(hasJobSucceeded);
  const way = restartOfJobs(jobs.filter((job) => !hasJobSucceeded(job)));
  if ('refusal' in way || done.length === 0) return way;
  return { ...way, warnings: [...way.warnings, `Finished Jobs are not run again: ${named(done)}.`] };
}
