// What an AppWrapper's controller should have done by now, given its pods.
import type { JobState, PolicyLine } from '@/lib/api/jobs';
import { tableOf } from '@/lib/util/collections';
import type { Context, Members, Observation, Outcome, Removal } from '../../job';
import { sinceOf, trueCondition } from '../../objects/schema';
import type { Ms } from '../../objects/types';
import { endsOf, hasFailed, hasSucceeded, isNotTerminating } from '../../pods';
import { after, earliest, latest } from '../../time';
import { counted, podsThat, span } from '@/lib/util/words';
import { podsWantedBy, type Wrapper } from './wrapper';

/** The controller is told at once only of a pod that succeeds. It finds a failed one when it next looks. */
const LOOKS_EVERY_SECONDS = 60;

const CHECK_CONTROLLER = 'Check that the AppWrapper controller runs, and read its log for this name.';

export const SUCCESS_RULE = 'All the pods that it expects have succeeded, and it has no other pod.';
export const FAILURE_RULE =
  'It is unhealthy with no retry left, a pod exits with a terminal code, or something that it wraps is deleted.';

/** By phase: the state, and the condition whose change begins it. */
const PHASES = tableOf<[state: JobState, condition: string]>({
  Suspended: ['Suspended', 'QuotaReserved'],
  Resuming: ['Pending', 'ResourcesDeployed'],
  Running: ['Running', 'ResourcesDeployed'],
  Resetting: ['Restarting', 'Unhealthy'],
  Suspending: ['Suspended', 'DeletingResources'],
  Succeeded: ['Succeeded', 'QuotaReserved'],
  Failed: ['Failed', 'Unhealthy'],
  Terminating: ['Finishing', 'DeletingResources'],
});

export function stateOf(wrapper: Wrapper): { state: JobState; phase?: string; stateSince?: Ms } {
  const [state, condition] = PHASES[wrapper.phase] ?? ['Unknown', ''];
  const phase = wrapper.phase === state ? undefined : wrapper.phase || undefined;
  return { state, phase, stateSince: sinceOf(wrapper.condition(condition)) };
}

export function noteOf(wrapper: Wrapper): string | undefined {
  const { phase, resettingCount, conditions } = wrapper;
  const unhealthy = phase === 'Succeeded' ? undefined : trueCondition(conditions, 'Unhealthy');
  const ready = wrapper.condition('PodsReady');
  const neverStarted = phase === 'Failed' && (!ready || (ready.status === 'False' && ready.reason === 'Resuming'));
  const sentences = [
    unhealthy && `${[unhealthy.reason ?? 'Unhealthy', unhealthy.message].filter(Boolean).join(': ')}.`,
    neverStarted && 'Not all its pods have started.',
    resettingCount > 0 && `Reset ${counted(resettingCount, 'time')}.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

export function outcomeOf({ phase, componentStatus }: Wrapper, { pods, events }: Members): Outcome | undefined {
  const wanted = podsWantedBy(componentStatus);
  if (phase !== 'Running' || wanted === 0 || pods.length < wanted || !pods.every(hasSucceeded)) return undefined;
  const since = latest(endsOf(pods, events));
  return { result: 'success', what: 'All its pods have succeeded', since, pods, nextStep: CHECK_CONTROLLER };
}

export function unnoticedFailure({ phase, conditions }: Wrapper, { pods, events }: Members): Observation | undefined {
  const failed = pods.filter((pod) => hasFailed(pod) && isNotTerminating(pod));
  if (phase !== 'Running' || failed.length === 0 || trueCondition(conditions, 'Unhealthy')) return undefined;
  const since = earliest(endsOf(failed, events));
  return {
    what: `${podsThat(failed, 'has', 'have')} failed, and the AppWrapper has not noticed`,
    since,
    notBefore: after(since, LOOKS_EVERY_SECONDS),
    pods: failed,
    rule: 'An AppWrapper with a failed pod becomes Unhealthy, and then resets or fails.',
    nextStep: CHECK_CONTROLLER,
  };
}

const WAITS_FOR = tableOf<string>({
  Resuming: 'it has not finished creating what it wraps',
  Resetting: 'it has not started again',
  Suspending: 'it has not finished deleting what it wraps',
});

export function transitionOf(wrapper: Wrapper, { pods }: Members): Observation | undefined {
  const what = WAITS_FOR[wrapper.phase];
  if (!what) return undefined;
  const since = latest(wrapper.conditions.map(sinceOf));
  // The longest of its waits, so that a controller which is set to wait longer than the default raises no alarm.
  const periods = ['admissionGracePeriodDuration', 'retryPausePeriodDuration', 'forcefulDeletionGracePeriodDuration'] as const;
  const wait = Math.max(...periods.map((name) => wrapper.period(name).value));
  return {
    what,
    since,
    notBefore: latest([after(since, wait), ...pods.map(({ deletionAt }) => deletionAt)]),
    pods,
    evidence: [`Its own timeouts end within ${span(wait)}.`],
    nextStep: CHECK_CONTROLLER,
  };
}

export function removalOf(wrapper: Wrapper, { pods }: Members, { clock }: Context): Removal {
  if (wrapper.phase === 'Suspended' || wrapper.phase === 'Suspending')
    return { pods, policy: 'a suspended AppWrapper deletes everything that it wraps', optional: [] };
  if (wrapper.phase !== 'Failed')
    return { pods: [], policy: 'an AppWrapper keeps what it wraps for a time after a success', optional: [] };
  const keptFor = wrapper.suspend ? 0 : wrapper.period('deletionOnFailureGracePeriodDuration').value;
  const failedAt =
    sinceOf(wrapper.condition('DeletingResources')) ??
    after(sinceOf(wrapper.condition('Unhealthy')), wrapper.period('failureGracePeriodDuration').value);
  const isDeleting = trueCondition(wrapper.conditions, 'DeletingResources') !== undefined;
  const dueAt = after(failedAt, isDeleting ? 0 : keptFor);
  const isKept = keptFor > 0 && !isDeleting && (dueAt === undefined || !clock.hasPassed(dueAt));
  const policy = `a failed AppWrapper deletes everything that it wraps${keptFor > 0 ? ` after ${span(keptFor)}, kept for debugging` : ''}`;
  return { pods: isKept ? [] : pods, policy, dueAt, optional: [] };
}

export function policyLinesOf(wrapper: Wrapper): PolicyLine[] {
  const { retryLimit, resettingCount } = wrapper;
  const warmup = wrapper.period('warmupGracePeriodDuration');
  const failure = wrapper.period('failureGracePeriodDuration');
  const pause = wrapper.period('retryPausePeriodDuration');
  const afterFailure = wrapper.period('deletionOnFailureGracePeriodDuration');
  const afterSuccess = wrapper.period('successTTLDuration');
  return [
    {
      topic: 'Unhealthy when',
      text: `A wrapped job fails, a pod stays Failed for ${span(failure.value)}, or too few pods run ${span(warmup.value)} after the start.`,
      isDefault: failure.isDefault && warmup.isDefault,
    },
    {
      topic: 'Retries',
      text: `When unhealthy, it deletes everything that it wraps and creates it again after ${span(pause.value)}. ${resettingCount} of ${retryLimit.value} retries used.`,
      isDefault: retryLimit.isDefault && pause.isDefault,
    },
    {
      topic: 'Afterwards',
      text: `What it wraps is deleted, with the pods and their logs, ${span(afterSuccess.value)} after a success and ${afterFailure.value > 0 ? span(afterFailure.value) : 'at once'} after a failure.`,
      isDefault: afterSuccess.isDefault && afterFailure.isDefault,
    },
  ];
}
