import type { JobState } from '@/lib/api/jobs';
import type { RestartWay, Write, Writes } from '../../job';
import { resourceType } from '../../objects/resources';
import { deleteEach, type Consequences, type Recipe, type Refusal } from '../../steps';
import { hasEnded, hasNotEnded, hasSucceeded } from '../../pods';
import { podsThat } from '@/lib/util/words';
import { ttlConsequences } from '../shared';
import { deletedBy, evictionConsequences } from './eviction';
import { isOutOfRetries, type VolcanoJob } from './job';
import { isRestart } from './verdict';

export const COMMANDS = resourceType('commands', 'bus.volcano.sh', 'Command');

const RESUMING_COSTS = 'Resuming it later uses a retry, and runs every pod again, those that succeeded too.';

function command({ job }: VolcanoJob, action: string, reaches: JobState[], consequences: Consequences): Recipe {
  // The controller uses only the target's name. The job owns the Command, so a leftover one is deleted with the job.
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
    ...consequences,
    reaches,
    otherwise: 'The Volcano controller accepted the command, but the phase has not changed.',
  };
}

const retryWarning = ({ spec, status }: VolcanoJob): string =>
  `This uses a retry: ${status.retryCount + 1} of ${spec.maxRetry ?? 0}.`;

function restart(job: VolcanoJob, dueAction: string): Recipe {
  // The restart that reaches maxRetry fails the job.
  const spare = (job.spec.maxRetry ?? 0) - 1 - job.status.retryCount;
  const recipe = command(job, 'RestartJob', ['Restarting', 'Pending', 'Running', 'Failed'], {
    warnings: [
      retryWarning(job),
      ...(spare > 0 ? ['If the controller is only slow, it applies the policy too, which uses two retries.'] : []),
      ...(dueAction === 'RestartJob' ? [] : [`The policy asks only for ${dueAction}; this restarts every pod.`]),
    ],
    podsToFollow: deletedBy('RestartJob', job),
    replacesPods: spare > 0,
  });
  recipe.queuesAgain = spare > 0;
  if (spare >= 2) return recipe;
  const overrideBecause =
    spare === 1
      ? 'Only one retry is left. If the controller is only slow, this uses two retries, and the job ends as Failed.'
      : 'This is its last retry, so the job will end as Failed.';
  return { ...recipe, overrideBecause };
}

function restartWayOf(job: VolcanoJob, dueAction: string | undefined, isPolicyWaiting: boolean): RestartWay {
  if (job.status.state.phase === 'Restarting') return { refusal: 'Volcano is restarting it already.' };
  if (dueAction) return { refusal: `Its policy asks for ${dueAction}, which Volcano may still do.` };
  if (isPolicyWaiting) return { refusal: 'One of its policies waits for its timeout, and Volcano then acts on the job itself.' };
  if (isOutOfRetries(job))
    return { refusal: 'A restart uses a retry and none is left: the job would end as Failed. Use Run Again.' };
  const done = job.pods.filter(hasSucceeded);
  const recipe = command(job, 'RestartJob', ['Restarting', 'Pending', 'Running'], {
    warnings: [
      retryWarning(job),
      ...(done.length > 0 ? [`${podsThat(done, 'has', 'have')} succeeded, and will run again.`] : []),
    ],
    podsToFollow: job.pods,
    replacesPods: true,
  });
  // Volcano replaces each pod as soon as it has gone. Only a gang of all the pods holds the new ones back.
  const overrideBecause =
    job.total > 1 && job.spec.minAvailable < job.total
      ? 'Its minAvailable is below its number of pods, so Volcano may start new pods while old ones still stop. Suspend and then Resume avoids that.'
      : undefined;
  return { by: 'operator', ...recipe, queuesAgain: true, overrideBecause };
}

/** From v1.11 a resume keeps ended pods and never replaces them, so the job would have too few pods. */
function resume(job: VolcanoJob): Recipe | Refusal {
  if (isOutOfRetries(job)) return { refusal: 'Resuming uses a retry and none is left: the job would end as Failed.' };
  const recipe = command(job, 'ResumeJob', ['Restarting', 'Pending', 'Running'], {
    warnings: [retryWarning(job), 'Every pod runs again, those that succeeded too.'],
    podsToFollow: job.pods.filter(hasNotEnded),
    replacesPods: true,
  });
  return {
    ...recipe,
    steps: [...deleteEach(job.pods.filter(hasEnded), ', because Volcano would not replace it'), ...recipe.steps],
  };
}

export function writesFor(job: VolcanoJob, dueAction: string | undefined, isPolicyWaiting: boolean): Writes {
  const phase = job.status.state.phase;
  const isLive = phase === 'Pending' || phase === 'Running';
  const ttl = ttlConsequences(job.spec.ttlSecondsAfterFinished, job.pods);
  const onceEmpty = phase === 'Completing' || phase === 'Terminating' ? ttl : { warnings: [] };
  const whenLive =
    (recipe: () => Recipe): Write =>
    () => {
      if (isLive) return recipe();
      const why = phase
        ? `a job that is ${phase} ignores commands`
        : 'the controller has not reconciled this job, and would run the command whenever it does';
      return { refusal: `It would do nothing: ${why}.` };
    };
  const abort = whenLive(() =>
    command(job, 'AbortJob', ['Finishing', 'Suspended'], {
      warnings: [isOutOfRetries(job) ? 'It has no retry left, so it cannot be resumed.' : RESUMING_COSTS],
      podsToFollow: deletedBy('AbortJob', job),
    }),
  );
  return {
    complete: whenLive(() => command(job, 'CompleteJob', ['Finishing', 'Succeeded'], ttl)),
    markFailed: whenLive(() => command(job, 'TerminateJob', ['Finishing', 'Failed'], ttl)),
    remove: (pods) => ({ steps: deleteEach(pods), ...onceEmpty }),
    restart: dueAction && isRestart(dueAction) ? whenLive(() => restart(job, dueAction)) : undefined,
    restartWay: () => restartWayOf(job, dueAction, isPolicyWaiting),
    abort: dueAction === 'AbortJob' ? abort : undefined,
    suspend: abort,
    resume: () => resume(job),
    afterPodsGo: (gone) => (isLive ? evictionConsequences(gone, job) : onceEmpty),
  };
}
