// What a Volcano job's PodEvicted policy does. From v1.14 the event fires when the pod object goes, not when its deletion begins.
import { tableOf } from '@/lib/util/collections';
import type { Pod } from '../../objects/types';
import type { Consequences } from '../../steps';
import { hasNotEnded } from '../../pods';
import { ttlConsequences } from '../shared';
import { isOutOfRetries, isStale, OUT_OF_SYNC, PARTITION, taskOf, type Task, type VolcanoJob } from './job';
import { isRestart, policyFor } from './verdict';

const EFFECTS = tableOf<string>({
  RestartJob: 'every pod is restarted',
  RestartTask: 'every pod of its task is restarted',
  RestartPartition: 'every pod of its partition is restarted',
  RestartPod: 'the pod is restarted',
  TerminateJob: 'the job ends as Terminated, and cannot be resumed',
  CompleteJob: 'the job ends as Completed, though it has not finished its work',
  AbortJob: 'the job is aborted',
});

/** The pods that the controller deletes for an action. On the last retry it keeps the ended ones, for their logs. */
export function deletedBy(action: string, job: VolcanoJob, cause?: { task: Task; pod: Pod }): Pod[] {
  if (isRestart(action) && isOutOfRetries(job)) return job.pods.filter(hasNotEnded);
  if (action === 'RestartJob') return job.pods;
  if (!isRestart(action)) return job.pods.filter(hasNotEnded);
  const peers = cause && action !== 'RestartPod' ? cause.task.pods : [];
  return action === 'RestartTask' ? peers : peers.filter(({ labels }) => labels[PARTITION] === cause?.pod.labels[PARTITION]);
}

function consequencesOfOne(pod: Pod, job: VolcanoJob): Consequences | undefined {
  const task = job.tasks.find(({ name }) => name === taskOf(pod));
  const policy =
    task && !isStale(pod, job) && !pod.labels[OUT_OF_SYNC] ? policyFor('PodEvicted', undefined, task, job) : undefined;
  const effect = EFFECTS[policy?.action ?? ''];
  if (!task || !policy || !effect) return undefined;
  const { action, timeout } = policy;
  const restarts = isRestart(action) && !isOutOfRetries(job);
  const retry = restarts ? ' That uses a retry.' : ' That uses the last retry, so the job ends as Failed instead.';
  const ttl = ttlConsequences(restarts || action === 'AbortJob' ? undefined : job.spec.ttlSecondsAfterFinished, job.pods);
  return {
    warnings: [
      `This triggers the job's policy PodEvicted: ${action}${timeout ? `, after ${timeout}` : ''}. Then ${effect}.${isRestart(action) ? retry : ''}`,
      ...ttl.warnings,
    ],
    podsToFollow: ttl.podsToFollow ?? deletedBy(action, job, { task, pod }),
    replacesPods: restarts,
  };
}

export function evictionConsequences(gone: Pod[], job: VolcanoJob): Consequences | undefined {
  const all = gone.flatMap((pod) => consequencesOfOne(pod, job) ?? []);
  if (all.length === 0) return undefined;
  return {
    warnings: [...new Set(all.flatMap(({ warnings }) => warnings))],
    podsToFollow: all.flatMap(({ podsToFollow = [] }) => podsToFollow),
    replacesPods: all.every(({ replacesPods }) => replacesPods),
  };
}
