import type { Observation, Outcome } from '../../job';
import { trueCondition } from '../../objects/schema';
import { earliest, latest } from '../../time';
import { joined } from '@/lib/util/words';
import { hasJobSucceeded, LABELS, restartsUsed, type ChildJob, type Group, type JobSet } from './set';

export function targetsOf({ spec, groups }: JobSet): Group[] {
  const { targetReplicatedJobs } = spec.successPolicy;
  return groups.filter(
    ({ name, replicas }) => replicas > 0 && (targetReplicatedJobs.length === 0 || targetReplicatedJobs.includes(name)),
  );
}

export function successOf(set: JobSet): Outcome | undefined {
  const targets = targetsOf(set);
  // A scale-down may leave finished Jobs beyond the count, while those within it still train.
  const succeededIn = ({ jobs, replicas }: Group): ChildJob[] =>
    jobs.filter((job) => hasJobSucceeded(job) && Number(job.object?.labels[LABELS.jobIndex] ?? 0) < replicas);
  const succeeded = targets.flatMap(succeededIn);
  const needsOne = set.spec.successPolicy.operator === 'Any';
  const isMet = needsOne || targets.every((group) => succeededIn(group).length >= group.replicas);
  if (succeeded.length === 0 || !isMet) return undefined;
  return {
    result: 'success',
    what: needsOne ? `Job ${succeeded[0]?.name} succeeded` : `Every Job of ${joined(targets.map(({ name }) => name))} succeeded`,
    since: succeeded.some(({ outcome }) => outcome?.mayLastUntil)
      ? undefined
      : (needsOne ? earliest : latest)(succeeded.map(({ outcome }) => outcome?.since)),
    mayLastUntil: latest(succeeded.map(({ outcome }) => outcome?.mayLastUntil)),
    notBefore: latest(succeeded.map(({ outcome }) => outcome?.notBefore)),
    pods: succeeded.flatMap(({ outcome }) => outcome?.pods ?? []),
  };
}

/** Go's patterns run in linear time and JavaScript's do not, so one that repeats a group, or repeats much, is not tried. */
function matches(pattern: string, message: string): boolean | undefined {
  const source = pattern.replace(/^\(\?i\)/, '');
  if (/\)[*+{]/.test(source) || (source.match(/[*+{?]/g)?.length ?? 0) > 3) return undefined;
  try {
    return new RegExp(source, source === pattern ? '' : 'i').test(message.slice(0, 300));
  } catch {
    return undefined;
  }
}

type FailedJob = { group: string; job: ChildJob };

/** Undefined where a pattern on the failure's message decides, and that message is not known yet or cannot be matched. */
function actionFor({ spec }: JobSet, failed: FailedJob[]): { action: string; job: ChildJob } | undefined {
  const allows = (listed: string[], value: string): boolean => listed.length === 0 || listed.includes(value);
  for (const rule of spec.failurePolicy?.rules ?? []) {
    for (const { group, job } of failed) {
      if (!allows(rule.targetReplicatedJobs, group) || !allows(rule.onJobFailureReasons, job.outcome?.reason ?? '')) continue;
      const message = trueCondition(job.status.conditions, 'Failed', 'FailureTarget')?.message;
      const results = rule.onJobFailureMessagePatterns.map((pattern) =>
        message === undefined ? undefined : matches(pattern, message),
      );
      if (results.length === 0 || results.includes(true)) return { action: rule.action, job };
      if (results.includes(undefined)) return undefined;
    }
  }
  return failed[0] && { action: spec.failurePolicy ? 'RestartJobSet' : 'FailJobSet', job: failed[0].job };
}

/** Failure is checked first. A failure that the policy handles with a restart is not an outcome. */
export function verdictOf(set: JobSet): { outcome?: Outcome; restartDue?: Observation } {
  const failed = set.groups
    .flatMap(({ name, jobs }) => jobs.filter(({ outcome }) => outcome?.result === 'failure').map((job) => ({ group: name, job })))
    .sort((a, b) => (a.job.outcome?.since ?? 0) - (b.job.outcome?.since ?? 0));
  if (failed.length === 0) return { outcome: successOf(set) };
  const decided = actionFor(set, failed);
  const job = decided?.job ?? failed[0]?.job;
  const failure: Outcome = {
    since: undefined,
    ...job?.outcome,
    result: 'failure',
    what: `Job ${job?.name} failed (${job?.outcome?.reason})`,
  };
  const isSpent = restartsUsed(set) >= (set.spec.failurePolicy?.maxRestarts ?? 0);
  if (decided && (decided.action === 'FailJobSet' || (isSpent && !decided.action.endsWith('IgnoreMaxRestarts'))))
    return { outcome: failure };
  return { restartDue: { ...failure, what: `${failure.what} and its failurePolicy has not been applied` } };
}
