import type { Context, Writes } from '../../job';
import { SERVICES } from '../../objects/resources';
import { trueCondition } from '../../objects/schema';
import { deleteEach, patchStatus, type Recipe, type Refusal } from '../../steps';
import { hasFailed } from '../../pods';
import { iso } from '../../time';
import { span } from '@/lib/util/words';
import { completedCondition, restartRunningAll, suspendWrites, tooOldToRestart } from '../shared';
import { finishConsequences, finishedStatus } from './common';
import { failureOf } from './failure';
import type { TrainingJob } from './job';

function revive(training: TrainingJob, context: Context): Recipe | Refusal {
  const { job, status, policy } = training;
  if (trueCondition(status.conditions, 'Succeeded'))
    return { refusal: 'The job has also succeeded: reviving it could run the training again.' };
  const failure = failureOf(training, context);
  if (failure) return { refusal: `${failure.what}, so the job would fail again at once.` };
  const revived = { completionTime: null, conditions: status.conditions.filter(({ type }) => type !== 'Failed') };
  const deadline = policy.activeDeadlineSeconds;
  return {
    steps: [patchStatus(job, revived, `Remove the Failed condition and completionTime from ${job.kind} ${job.name}`, context)],
    warnings: [
      'The operator replaces the failed pods and creates every missing one. Training resumes only from your own checkpoints.',
      'The same operator may fail the job again at the next such exit.',
      ...(deadline === undefined ? [] : [`Its deadline of ${span(deadline)} still counts from the first start.`]),
    ],
    podsToFollow: training.replicas.flatMap(({ restartPolicy, pods }) =>
      restartPolicy === 'Never' ? [] : pods.filter(hasFailed),
    ),
    replacesPods: true,
    reaches: ['Unknown', 'Pending', 'Running', 'Restarting'],
    otherwise: 'The operator has failed the job again.',
  };
}

export function writesFor(training: TrainingJob, context: Context): Writes {
  const { job, status, policy, era, children, framework } = training;
  const finish = finishConsequences(policy, training.pods);
  return {
    complete: () => {
      const finished = finishedStatus(status, completedCondition('Succeeded', context), context);
      const steps = [patchStatus(job, finished, `Set Succeeded and completionTime on ${job.kind} ${job.name}`, context)];
      return { steps, ...finish, reaches: ['Succeeded'] };
    },
    markFailed: () => {
      const message = `Marked failed by ${context.user} with Trainwatch.`;
      const failed = {
        type: 'Failed',
        status: 'True',
        reason: 'TrainwatchFailed',
        message,
        lastTransitionTime: iso(context.clock.now),
      };
      const steps = [
        patchStatus(
          job,
          finishedStatus(status, failed, context),
          `Set Failed and completionTime on ${job.kind} ${job.name}`,
          context,
        ),
      ];
      return { steps, ...finish, reaches: ['Failed'] };
    },
    remove: (pods) => {
      const names = new Set(pods.map(({ name }) => name));
      const services = children.filter(({ resource, name }) => resource === SERVICES.resource && names.has(name));
      const comeBack =
        'These pods were created by the operator of June 2018. If that one still runs, it recreates pods even for a finished job.';
      // Services first: once its pod is gone, a second run would no longer find a Service that the first one left.
      return { steps: [...deleteEach(services), ...deleteEach(pods)], warnings: era.earliest ? [comeBack] : [] };
    },
    revive: framework.kind === 'TFJob' ? () => revive(training, context) : undefined,
    restartWay: () => (era.oldDefaults ? tooOldToRestart('a Training Operator', 'v1.7') : restartRunningAll(training.pods)),
    ...(era.oldDefaults ? {} : suspendWrites(job, (suspend) => ({ runPolicy: { suspend } }), training.pods)),
  };
}
