import { groupBy } from '@/lib/util/collections';
import { sinceOf, trueCondition } from '../../objects/schema';
import type { Context, Outcome } from '../../job';
import type { Ms, Pod } from '../../objects/types';
import {
  endsOf,
  hasFailed,
  hasNotEnded,
  hasSucceeded,
  isActive,
  isNotTerminating,
  isTerminating,
  podCondition,
  restartLimitReachedAt,
  restartsOf,
  TRACKING_FINALIZER,
} from '../../pods';
import { earliest, latest, MINUTE, SECOND } from '../../time';
import { counted, podsThat } from '@/lib/util/words';
import { deadlineOutcome, describeCondition, firstOutcome, noPodLeft, withinCount } from '../shared';
import { Indexes } from './indexes';
import { completionIndexOf, completionsOf, DEFAULT_BACKOFF_LIMIT, parallelismOf, type BatchJob } from './job';

interface BatchOutcome extends Outcome {
  /** As the Job controller would name it. */
  reason: string;
  /** The Job's own conditions record it. */
  recorded?: boolean;
}

export interface Progress {
  outcome?: BatchOutcome;
  /** How many pods should run now. */
  wanted: number;
  absent: number;
  /** The end of the controller's wait before it replaces a failed pod. */
  backoffEnd?: Ms;
  /** The length of that wait, where the pod that began it may be gone. */
  undatedWaitMs?: number;
}

function failureActionFor(pod: Pod, { spec }: BatchJob): string {
  const matched = spec.podFailurePolicy?.rules.find(({ onExitCodes, onPodConditions }) => {
    if (!onExitCodes) return onPodConditions.some(({ type, status }) => podCondition(pod, type)?.holds === (status === 'True'));
    return pod.containers.some(
      ({ name, exit }) =>
        exit?.code &&
        (onExitCodes.containerName ?? name) === name &&
        onExitCodes.values.includes(exit.code) === (onExitCodes.operator === 'In'),
    );
  });
  return matched?.action ?? 'Count';
}

/** The counters outlive pods and lag behind them, so neither tells the total alone. */
function trueTotal({ status }: BatchJob, counter: 'succeeded' | 'failed', pods: Pod[]): number {
  const uncounted = new Set(status.uncountedTerminatedPods[counter]);
  const untracked = pods.filter((pod) => pod.finalizers.includes(TRACKING_FINALIZER) && !uncounted.has(pod.uid));
  return Math.max(status[counter] + uncounted.size + untracked.length, pods.filter(isNotTerminating).length);
}

interface Tally {
  succeededPods: Pod[];
  failedPods: Pod[];
  countedPods: Pod[];
  successes: number;
  failures: number;
  succeededIndexes: Indexes;
  failedIndexes: Indexes;
}

function tallyOf(job: BatchJob): Tally {
  const { spec, status, pods } = job;
  // An Indexed Job can be scaled down. The pods of higher indexes stay, and count for nothing.
  const completions = spec.completions ?? Infinity;
  const succeededPods = (spec.completionMode === 'Indexed' ? withinCount(pods, completions, completionIndexOf) : pods).filter(
    hasSucceeded,
  );
  const failedPods = pods.filter(hasFailed);
  const countedPods = failedPods.filter((pod) => failureActionFor(pod, job) !== 'Ignore');
  const succeededIndexes = Indexes.of(
    status.completedIndexes,
    completions,
    succeededPods.flatMap((pod) => completionIndexOf(pod) ?? []),
  );
  const spent: number[] = [];
  if (spec.backoffLimitPerIndex !== undefined) {
    for (const [index, attempts] of groupBy(countedPods.filter(isNotTerminating), (pod) => String(completionIndexOf(pod)))) {
      const isSpent =
        attempts.length > spec.backoffLimitPerIndex || attempts.some((pod) => failureActionFor(pod, job) === 'FailIndex');
      if (isSpent && !succeededIndexes.has(Number(index))) spent.push(Number(index));
    }
  }
  const failedIndexes = Indexes.of(status.failedIndexes, completions, spent);
  const successes = spec.completionMode === 'Indexed' ? succeededIndexes.size : trueTotal(job, 'succeeded', succeededPods);
  return {
    succeededPods,
    failedPods,
    countedPods,
    successes,
    failures: trueTotal(job, 'failed', countedPods),
    succeededIndexes,
    failedIndexes,
  };
}

function failureByPods(job: BatchJob, tally: Tally, context: Context): BatchOutcome | undefined {
  const { spec, status, events } = job;
  const failure = (reason: string, what: string, pods: Pod[], since = latest(endsOf(pods, events))): BatchOutcome => ({
    result: 'failure',
    reason,
    what,
    since,
    pods,
  });
  const fatal = tally.failedPods.filter((pod) => failureActionFor(pod, job) === 'FailJob');
  if (fatal.length > 0) {
    return failure(
      'PodFailurePolicy',
      `${podsThat(fatal, 'failed', 'failed')} in a way that podFailurePolicy makes final`,
      fatal,
      earliest(endsOf(fatal, events)),
    );
  }
  const limit = spec.backoffLimit ?? (spec.backoffLimitPerIndex === undefined ? DEFAULT_BACKOFF_LIMIT : Infinity);
  if (tally.failures > limit) {
    const crossedAt = endsOf(tally.countedPods, events).sort((a = 0, b = 0) => b - a)[tally.failures - limit - 1];
    return failure(
      'BackoffLimitExceeded',
      `${counted(tally.failures, 'failure')} exceeded the backoffLimit of ${limit}`,
      tally.countedPods,
      crossedAt,
    );
  }
  const restarting = job.pods.filter((pod) => isActive(pod) && pod.restartPolicy === 'OnFailure');
  if (restartsOf(restarting) >= Math.max(limit, 1)) {
    const what = `${counted(restartsOf(restarting), 'restart')} reached the backoffLimit of ${limit}`;
    return failure('BackoffLimitExceeded', what, restarting, restartLimitReachedAt(restarting, Math.max(limit, 1)));
  }
  const deadline = spec.suspend ? undefined : deadlineOutcome(status.startTime, spec.activeDeadlineSeconds, context);
  if (deadline) return { ...deadline, reason: 'DeadlineExceeded' };
  const lost = tally.failedIndexes.size;
  if (lost > (spec.maxFailedIndexes ?? Infinity)) {
    return failure('MaxFailedIndexesExceeded', `More than ${spec.maxFailedIndexes} of its indexes failed`, tally.countedPods);
  }
  if (lost > 0 && lost + tally.successes >= (completionsOf(spec) ?? Infinity)) {
    return failure('FailedIndexes', `${lost} of its indexes failed and the rest have ended`, [
      ...tally.countedPods,
      ...tally.succeededPods,
    ]);
  }
  return undefined;
}

function successByPods({ spec, pods, events }: BatchJob, tally: Tally): BatchOutcome | undefined {
  const success = (what: string, deciding: Pod[]): Outcome => ({
    result: 'success',
    what,
    since: latest(endsOf(deciding, events)),
    pods: deciding,
  });
  const byPolicy = (spec.successPolicy?.rules ?? []).map(({ succeededIndexes, succeededCount }) => {
    const listed =
      succeededIndexes === undefined ? tally.succeededIndexes : Indexes.of(succeededIndexes, spec.completions ?? Infinity);
    const needed = succeededCount ?? (succeededIndexes === undefined ? 0 : listed.size);
    if (needed === 0 || listed.countAlsoIn(tally.succeededIndexes) < needed) return undefined;
    const deciding = tally.succeededPods.filter((pod) => listed.has(completionIndexOf(pod) ?? -1));
    return success(
      `${deciding.length > 0 ? podsThat(deciding, 'succeeded', 'succeeded') : 'Enough pods succeeded'}, as its successPolicy asks`,
      deciding,
    );
  });
  const first = firstOutcome(byPolicy);
  if (first) return { ...first, reason: 'SuccessPolicy' };
  const completions = completionsOf(spec);
  const isDone = completions === undefined ? tally.successes > 0 && !pods.some(hasNotEnded) : tally.successes >= completions;
  const what = tally.successes === 1 ? 'Its pod succeeded' : `All ${tally.successes} pods succeeded`;
  return isDone ? { ...success(what, tally.succeededPods), reason: 'CompletionsReached' } : undefined;
}

function recordedOutcome({ name, status, events }: BatchJob, tally: Tally): BatchOutcome | undefined {
  const failed = trueCondition(status.conditions, 'Failed', 'FailureTarget');
  const recorded = failed ?? trueCondition(status.conditions, 'Complete', 'SuccessCriteriaMet');
  if (!recorded) return undefined;
  const pods = failed ? tally.countedPods : tally.succeededPods;
  const isByPods = recorded.reason !== 'DeadlineExceeded';
  return {
    result: failed ? 'failure' : 'success',
    reason: recorded.reason ?? '',
    recorded: true,
    what: `Job ${name} ${failed ? 'failed' : 'succeeded'}`,
    since: earliest([sinceOf(recorded), isByPods ? latest(endsOf(pods, events)) : undefined]),
    pods,
    evidence: [`Job ${name}: ${describeCondition(recorded)}`],
  };
}

function backoffOf({ pods, events }: BatchJob, { failedPods, failures }: Tally): Pick<Progress, 'backoffEnd' | 'undatedWaitMs'> {
  const attempts = Math.max(failures, failedPods.length);
  if (attempts === 0) return {};
  const wait = Math.min(10 * SECOND * 2 ** (attempts - 1), 10 * MINUTE);
  // A deleted pod counts as a failure and leaves no timestamp; it cannot have failed before the newest pod was made.
  const isPodGone = failures > failedPods.length;
  const lastFailure = latest([...endsOf(failedPods, events), ...(isPodGone ? pods.map((pod) => pod.createdAt) : [])]);
  return { backoffEnd: lastFailure && lastFailure + wait, undatedWaitMs: isPodGone ? wait : undefined };
}

/** The controller writes Complete or Failed, which is all that a parent reads, only once no pod is terminating. */
function shutdownOf({ status: { conditions }, pods, spec }: BatchJob): Partial<Outcome> {
  const beganAt = sinceOf(trueCondition(conditions, 'FailureTarget', 'SuccessCriteriaMet'));
  const final = trueCondition(conditions, 'Complete', 'Failed');
  if (final) return (sinceOf(final) ?? 0) > (beganAt ?? Infinity) + SECOND ? { notBefore: sinceOf(final) } : {};
  if (pods.some((pod) => isTerminating(pod) || hasNotEnded(pod))) return { notBefore: latest(pods.map((pod) => pod.deletionAt)) };
  const { since, notBefore, mayLastUntil } = noPodLeft(beganAt, [spec.template]);
  return { since, notBefore, mayLastUntil };
}

/** The Job's progress, from its conditions, else from the controller's own rules applied to its pods. */
export function progressOf(job: BatchJob, context: Context): Progress {
  const tally = tallyOf(job);
  const decided = recordedOutcome(job, tally) ?? failureByPods(job, tally, context) ?? successByPods(job, tally);
  const outcome = decided?.recorded ? { ...decided, ...shutdownOf(job) } : decided;
  const present = job.pods.filter(hasNotEnded).length;
  const completions = completionsOf(job.spec);
  const remaining =
    completions === undefined
      ? tally.successes > 0
        ? present
        : Infinity
      : completions - tally.successes - tally.failedIndexes.size;
  const wanted = outcome || job.spec.suspend ? 0 : Math.max(0, Math.min(parallelismOf(job.spec), remaining));
  return { outcome, wanted, absent: Math.max(0, wanted - present), ...backoffOf(job, tally) };
}
