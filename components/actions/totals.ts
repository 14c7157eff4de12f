// What the plans of several jobs come to.
import { beyondPolicyWarnings, type Plan } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { groupBy } from '@/lib/util/collections';
import { plural } from '@/lib/util/format';
import { displayName } from './wording';

/** A warning speaks of one job, so a figure in it is either added up, or said to hold for each. */
export function combinedWarnings(plans: Plan[]): string[] {
  const whom = (lead: string, [first, ...rest]: { job: string }[]): string =>
    first && rest.length === 0 ? displayName(first.job) : `${lead} ${plural(rest.length + 1, 'job')}`;
  const beyond = plans.filter(({ podsBeyondPolicy }) => podsBeyondPolicy);
  const total = beyond.reduce((sum, { podsBeyondPolicy = 0 }) => sum + podsBeyondPolicy, 0);
  const others = plans.flatMap(({ job, warnings, podsBeyondPolicy = 0 }) =>
    [...new Set(warnings)]
      .filter((text) => !beyondPolicyWarnings(podsBeyondPolicy).includes(text))
      .map((text) => ({ job, text })),
  );
  return [
    ...beyondPolicyWarnings(total).map((text) => `${whom('In total, for', beyond)}: ${text}`),
    ...[...groupBy(others, ({ text }) => text)].map(([text, jobs]) => `${whom('For each of', jobs)}: ${text}`),
  ];
}

function podsNotDeleted(row: JobSummary | undefined): number {
  const counts = row?.replicas.flatMap(({ phases, terminating = 0 }) => [...Object.values(phases), -terminating]) ?? [];
  return counts.reduce((sum, count) => sum + count, 0);
}

/** How many of the Clean Ups' pods have gone or are terminating, by the rows as they were `before` the writes and are `now`. */
export function podsDeleted(
  plans: Plan[],
  done: ReadonlySet<Plan>,
  before: JobsById | undefined,
  now: JobsById | undefined,
): { done: number; total: number } {
  const sum = { done: 0, total: 0 };
  for (const plan of plans.filter(({ action }) => action === 'cleanUp' || action === 'completeAndCleanUp')) {
    const seen = now ? podsNotDeleted(before?.get(plan.job)) - podsNotDeleted(now.get(plan.job)) : 0;
    sum.done += done.has(plan) ? plan.pods.length : Math.max(0, Math.min(seen, plan.pods.length));
    sum.total += plan.pods.length;
  }
  return sum;
}
