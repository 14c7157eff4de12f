import type { JobState } from '@/lib/api/jobs';
import type { Context, Family, Writes } from '../../job';
import { trueCondition, type Condition } from '../../objects/schema';
import { patchStatus, type Consequences, type PatchStep } from '../../steps';
import { hasNotEnded, isActive } from '../../pods';
import { span } from '@/lib/util/words';
import { afterPodsGo, completeStep, removalSteps } from '../jobset/model';
import { restartOfSet } from '../jobset/restart';
import { JOB_SETS, type JobSet } from '../jobset/set';
import { completedCondition, suspendWrites, withCondition } from '../shared';
import { outcomeInEvents } from './without-set';

export interface TrainJob extends Family {
  conditions: Condition[];
  state: JobState;
  set?: JobSet;
}

function completeOwnStep({ job, conditions }: TrainJob, note: string, context: Context): PatchStep {
  const status = { conditions: withCondition(conditions, completedCondition('Complete', context)) };
  return patchStatus(job, status, `Set Complete on TrainJob ${job.name}${note}`, context);
}

function writesWithoutSet(train: TrainJob, context: Context): Writes {
  const refusal = { refusal: 'Its JobSet cannot be seen, and a write to the TrainJob alone stops nothing.' };
  const isGone = outcomeInEvents(train) !== undefined || (!context.lacks(JOB_SETS.resource) && !train.pods.some(isActive));
  const warnings = ['Trainer then does not create the JobSet again. Trainer v2.1 does, even for a complete TrainJob.'];
  return {
    complete: () => (isGone ? { steps: [completeOwnStep(train, '', context)], warnings, reaches: ['Succeeded'] } : refusal),
    remove: () => refusal,
    restartWay: () => ({ refusal: 'Its JobSet cannot be seen, so it is not known what a restart would run again.' }),
  };
}

function ttlConsequencesOf({ spec: { ttlSecondsAfterFinished: ttl }, pods }: JobSet): Consequences {
  if (ttl === undefined) return { warnings: [] };
  const when = ttl === 0 ? 'at once' : `after ${span(ttl)}`;
  return {
    warnings: [`This starts the JobSet's TTL: its pods and logs are deleted ${when}. Trainer v2.1 then runs the training again.`],
    podsToFollow: ttl === 0 ? pods : undefined,
  };
}

function writesWithSet(train: TrainJob, set: JobSet, context: Context): Writes {
  const isSetFinished = trueCondition(set.status.conditions, 'Completed', 'Failed') !== undefined;
  const setSteps = isSetFinished ? [] : [completeStep(set, context)];
  const consequences = isSetFinished ? { warnings: [] } : ttlConsequencesOf(set);
  return {
    complete: () => {
      if (trueCondition(set.status.conditions, 'Failed')) return { refusal: 'Its JobSet has failed.' };
      const own = completeOwnStep(train, ', unless Trainer sets it first', context);
      return { steps: [...setSteps, { ...own, unlessJobReaches: 'Succeeded' }], ...consequences, reaches: ['Succeeded'] };
    },
    remove: (pods, afterComplete) => {
      if (afterComplete) return { steps: removalSteps(set, pods), warnings: [] };
      if (!isSetFinished && !trueCondition(train.conditions, 'Complete'))
        return { refusal: 'Its JobSet has not finished, and would recreate the Jobs.' };
      return { steps: [...setSteps, ...removalSteps(set, pods)], ...consequences };
    },
    restartWay: (isAdmitted) => restartOfSet(set, isAdmitted, context),
    afterPodsGo: (gone) => afterPodsGo(set, train.state, gone),
  };
}

export function writesFor(train: TrainJob, context: Context): Writes {
  return {
    ...suspendWrites(train.job, (suspend) => ({ suspend }), train.pods.filter(hasNotEnded)),
    ...(train.set ? writesWithSet(train, train.set, context) : writesWithoutSet(train, context)),
  };
}
