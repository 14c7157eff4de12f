// The outcome that a Volcano job's policies and the controller's own rule give for its pods.
import type { Context, Observation, Outcome } from '../../job';
import type { Ms, Pod } from '../../objects/types';
import {
  endOf,
  endsOf,
  hasEnded,
  hasFailed,
  hasSucceeded,
  isActive,
  isNotTerminating,
  isPending,
  restartLimitReachedAt,
  restartsOf,
} from '../../pods';
import { earliest, latest, parseDuration } from '../../time';
import { counted } from '@/lib/util/words';
import { currentPodsOf, isElastic, isOutOfRetries, isStale, type Policy, type Task, type VolcanoJob } from './job';

const DEFAULT_TASK_RETRIES = 3;

interface Trigger {
  event: string;
  what: string;
  pods: Pod[];
  at: Ms | undefined;
  action: string;
  /** When the action is due, after the policy's timeout. */
  dueAt: Ms | undefined;
  hasTimeout: boolean;
}

export const eventsOf = ({ event, events }: Policy): string[] => (event ? [event, ...events] : events);

export const isRestart = (action: string): boolean => action.startsWith('Restart');

export function policyFor(event: string, exitCode: number | undefined, task: Task, job: VolcanoJob): Policy | undefined {
  return [...task.policies, ...job.spec.policies].find((policy) => {
    if (event === 'PodPending' && !policy.timeout) return false;
    return (
      eventsOf(policy).some((named) => named === event || named === '*') ||
      (exitCode !== undefined && policy.exitCode === exitCode)
    );
  });
}

function triggersIn(task: Task, pods: Pod[], job: VolcanoJob): Trigger[] {
  const triggers: Trigger[] = [];
  const fire = (event: string, what: string, causes: Pod[], at: Ms | undefined, exitCode?: number): void => {
    const policy = policyFor(event, exitCode, task, job);
    if (!policy) return;
    const timeout = parseDuration(policy.timeout ?? '') ?? 0;
    triggers.push({ event, what, pods: causes, at, action: policy.action, dueAt: at && at + timeout, hasTimeout: timeout > 0 });
  };
  const succeeded = pods.filter(hasSucceeded);
  if (task.replicas > 0 && succeeded.length >= task.replicas) {
    fire('TaskCompleted', `Task ${task.name} succeeded`, succeeded, latest(endsOf(succeeded, job.events)));
  }
  for (const pod of pods.filter(hasFailed)) {
    // The controller looks at the first container status alone.
    const code = pod.containers.find(({ init }) => !init)?.exit?.code;
    fire('PodFailed', `${pod.name} failed${code ? ` with exit ${code}` : ''}`, [pod], endOf(pod, job.events), code);
  }
  for (const pod of pods.filter(isPending)) fire('PodPending', `${pod.name} stayed Pending`, [pod], pod.createdAt);
  const active = pods.filter(isActive);
  const limit = task.maxRetry || DEFAULT_TASK_RETRIES;
  if (limit > 0 && restartsOf(active) >= limit) {
    fire(
      'TaskFailed',
      `Task ${task.name} had ${counted(restartsOf(active), 'restart')}`,
      active,
      restartLimitReachedAt(active, limit),
    );
  }
  return triggers;
}

/** The policies that the pods of a live job trigger, earliest first. */
export function triggersOf(job: VolcanoJob): Trigger[] {
  const current = (task: Task): Pod[] => currentPodsOf(task).filter((pod) => !isStale(pod, job));
  return job.tasks.flatMap((task) => triggersIn(task, current(task), job)).sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
}

export function observe({ what, dueAt, pods, event, action }: Trigger): Observation {
  return { what, since: dueAt, pods, evidence: [`On ${event}, its policy asks for ${action}.`] };
}

function controllerVerdict(job: VolcanoJob): Outcome | undefined {
  const { spec, tasks, total, events } = job;
  const ended = tasks.flatMap(currentPodsOf).filter(hasEnded);
  const succeeded = ended.filter(hasSucceeded);
  if (total === 0) return undefined;
  if (spec.minSuccess !== undefined && succeeded.length >= spec.minSuccess) {
    const since = endsOf(succeeded, events).sort((a = 0, b = 0) => a - b)[spec.minSuccess - 1];
    return {
      result: 'success',
      what: `${counted(succeeded.length, 'pod')} succeeded, which meets minSuccess`,
      since,
      pods: succeeded,
    };
  }
  if (ended.length !== total) return undefined;
  const checksTasks = spec.minAvailable >= tasks.reduce((sum, task) => sum + (task.minAvailable ?? task.replicas), 0);
  const isTaskShort = tasks.some(
    ({ pods, minAvailable = 0 }) => pods.filter((pod) => hasSucceeded(pod) && isNotTerminating(pod)).length < minAvailable,
  );
  const isSuccess = !(checksTasks && isTaskShort) && spec.minSuccess === undefined && succeeded.length >= spec.minAvailable;
  return {
    result: isSuccess ? 'success' : 'failure',
    what: `All its pods have ended, ${succeeded.length} of ${total} with success`,
    since: latest(endsOf(ended, events)),
    pods: isSuccess ? succeeded : ended,
  };
}

export const isDue = ({ dueAt, hasTimeout }: Trigger, { clock }: Context): boolean =>
  !hasTimeout || clock.hasPassed(dueAt ?? Infinity);

/** Of a success and a failure, the one whose pod ended first wins; on a tie, the failure. */
export function outcomeOf(job: VolcanoJob, triggers: Trigger[], context: Context): Outcome | undefined {
  const results: Partial<Record<string, Outcome['result']>> = { CompleteJob: 'success', TerminateJob: 'failure' };
  const candidates = triggers.flatMap((trigger) => {
    const result = results[trigger.action];
    return result && isDue(trigger, context) ? [{ at: trigger.at, outcome: { ...observe(trigger), result } }] : [];
  });
  const own = controllerVerdict(job);
  const notBefore = latest(triggers.filter(({ hasTimeout }) => hasTimeout).map(({ dueAt }) => dueAt));
  if (own) candidates.push({ at: own.since, outcome: { ...own, notBefore } });
  const successLast = ({ outcome }: { outcome: Outcome }): number => Number(outcome.result === 'success');
  return candidates.sort((a, b) => (a.at ?? 0) - (b.at ?? 0) || successLast(a) - successLast(b))[0]?.outcome;
}

export function deniedRetryOf(job: VolcanoJob): Observation | undefined {
  const { state, conditions, retryCount } = job.status;
  const previous = conditions.findLast(({ status }) => status !== 'Failed')?.status ?? 'Running';
  if (state.phase !== 'Failed' || previous !== 'Running' || isOutOfRetries(job)) return undefined;
  // Every pod of a finished job lags its version, so none is left out as stale.
  const trigger = job.tasks
    .flatMap((task) => triggersIn(task, task.pods.filter(hasFailed), job))
    .find(({ action }) => isRestart(action));
  if (!trigger) return undefined;
  return {
    ...observe(trigger),
    what: `on ${trigger.event} its policy asks for ${trigger.action}, and it had retries left`,
    since: state.lastTransitionTime,
    rule: `A policy is triggered only on a change that the controller sees happen. This job had used ${retryCount} of ${job.spec.maxRetry} retries.`,
  };
}

/** When the pods of a job that is no longer live triggered the policy that ended it. Each of them lags its version by now. */
export function decidedAtOf(job: VolcanoJob): Ms | undefined {
  const action = job.status.state.phase?.startsWith('Complet') ? 'CompleteJob' : 'TerminateJob';
  const triggers = job.tasks.flatMap((task) => triggersIn(task, currentPodsOf(task).filter(hasEnded), job));
  return earliest(triggers.filter((trigger) => trigger.action === action).map(({ dueAt }) => dueAt));
}

/** The controller never replaces a Failed pod, unless a policy says so. */
export function lostPodsOf(job: VolcanoJob, triggers: Trigger[]): Pod[] {
  const isAnswered = triggers.some(({ event, action }) => event !== 'PodPending' && action !== 'ResumeJob');
  if (isAnswered || isElastic(job) || job.spec.minSuccess !== undefined) return [];
  return job.tasks.flatMap(currentPodsOf).filter(hasFailed);
}

/** During the timeout of a PodEvicted policy, the controller neither makes the pod again nor refreshes its counts. */
export function evictionWaitOf(job: VolcanoJob): Pick<Observation, 'notBefore' | 'undatedWaitMs'> | undefined {
  const short = job.tasks.filter(({ pods, replicas }) => pods.length < replicas);
  const timeout = latest(short.map((task) => parseDuration(policyFor('PodEvicted', undefined, task, job)?.timeout ?? '')));
  if (!timeout) return undefined;
  const began = job.events.findLast(({ reason, message }) => reason === 'ExecuteAction' && / after \d/.test(message))?.lastAt;
  const isThisWait = began !== undefined && began >= (latest(job.pods.map(({ createdAt }) => createdAt)) ?? 0);
  return isThisWait ? { notBefore: began + timeout } : { undatedWaitMs: timeout };
}

/** A command may complete any job, so only a job with a failure and no success at all is suspect. */
export function failuresUnderSuccess({ pods, events, status }: VolcanoJob): Pod[] {
  if (pods.some(hasSucceeded)) return [];
  const finishedAt = status.state.lastTransitionTime ?? Infinity;
  return pods.filter((pod) => hasFailed(pod) && isNotTerminating(pod) && (endOf(pod, events) ?? 0) <= finishedAt);
}
