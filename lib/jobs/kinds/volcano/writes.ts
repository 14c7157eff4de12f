import type { JobState } from '@/lib/api/jobs';
import type { Writes } from '../../model';
import { resourceType } from '../../objects/resources';
import { deleteEach, type Recipe } from '../../plans/steps';
import { ttlWarnings } from '../shared';
import { isOutOfRetries, type VolcanoJob } from './job';
import { isRestart } from './verdict';

export const COMMANDS = resourceType('commands', 'bus.volcano.sh', 'Command');

const RESUMING_COSTS = 'Resuming it later spends a retry, and runs every pod again, those that succeeded too.';

function command({ job }: VolcanoJob, action: string, reaches: JobState[], warnings: string[]): Recipe {
  // The controller goes by the target's name alone. As its owner, the job takes a lingering Command with it.
  const reference = {
    apiVersion: job.apiVersion,
    kind: job.kind,
    name: job.name,
    uid: job.uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  // One name per job and action, so that a second request is refused while the first is there.
  const name = `trainwatch-${action.toLowerCase()}-${job.uid}`;
  const target = {
    apiVersion: `${COMMANDS.group}/v1alpha1`,
    kind: COMMANDS.kind,
    resource: COMMANDS.resource,
    namespace: job.namespace,
    name,
    uid: '',
  };
  const metadata = { name, namespace: job.namespace, ownerReferences: [reference] };
  const body = { apiVersion: target.apiVersion, kind: target.kind, metadata, action, target: reference };
  return {
    steps: [{ op: 'request', target, body, description: `Send the Volcano controller the command ${action} for ${job.name}` }],
    replacesPods: action === 'RestartJob' || action === 'ResumeJob',
    warnings,
    reaches,
    otherwise: 'The Volcano controller took the command, but the phase has not moved.',
  };
}

export function writesFor(job: VolcanoJob, dueAction: string | undefined): Writes {
  const { spec, status } = job;
  const phase = status.state.phase;
  const ttl = ttlWarnings(spec.ttlSecondsAfterFinished);
  const retries = `This spends a retry: ${status.retryCount + 1} of ${spec.maxRetry ?? 0}.`;
  const whenLive =
    (recipe: () => Recipe): Writes['complete'] =>
    () => {
      if (phase === 'Pending' || phase === 'Running') return recipe();
      const why = phase
        ? `a job that is ${phase} ignores commands`
        : 'the controller has not taken up this job, and would run the command whenever it does';
      return { refusal: `It would do nothing: ${why}.` };
    };
  const abort = whenLive(() =>
    command(
      job,
      'AbortJob',
      ['Finishing', 'Suspended'],
      [isOutOfRetries(job) ? 'It has no retry left, so it cannot be resumed.' : RESUMING_COSTS],
    ),
  );
  const restart = whenLive(() =>
    command(
      job,
      'RestartJob',
      ['Restarting', 'Pending', 'Running', 'Failed'],
      [
        isOutOfRetries(job) ? `${retries} That is the last, so the job will end as Failed.` : retries,
        ...(dueAction === 'RestartJob' ? [] : [`The policy asks only for ${dueAction}; this restarts every pod.`]),
      ],
    ),
  );
  return {
    complete: whenLive(() => command(job, 'CompleteJob', ['Finishing', 'Succeeded'], ttl)),
    markFailed: whenLive(() => command(job, 'TerminateJob', ['Finishing', 'Failed'], ttl)),
    remove: (pods) => ({ steps: deleteEach(pods), warnings: [] }),
    restart: dueAction && isRestart(dueAction) ? restart : undefined,
    abort: dueAction === 'AbortJob' ? abort : undefined,
    suspend: abort,
    resume: () =>
      isOutOfRetries(job)
        ? { refusal: 'Resuming spends a retry and none is left: the job would end as Failed.' }
        : command(
            job,
            'ResumeJob',
            ['Restarting', 'Pending', 'Running'],
            [retries, 'Every pod runs again, those that succeeded too.'],
          ),
  };
}
