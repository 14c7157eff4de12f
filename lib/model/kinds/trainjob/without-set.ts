// A TrainJob whose JobSet is gone, or cannot be seen.
import type { JobState } from '@/lib/api/jobs';
import { groupBy, tableOf } from '@/lib/util/collections';
import { isFinished, type Context, type Family, type Outcome } from '../../job';
import { hasNotEnded, hasSucceeded, isActive } from '../../pods';
import { roleByName } from '../../roles';
import { completionIndexOf } from '../batch/job';
import type { modelOfSet } from '../jobset/model';
import { groupNameOf, JOB_SETS, type JobCounts } from '../jobset/set';
import { ruleLines } from '../shared';

const ENDINGS = tableOf<Outcome['result']>({
  AllJobsCompleted: 'success',
  FailedJobs: 'failure',
  ReachedMaxRestarts: 'failure',
  FailJobSetFailurePolicyAction: 'failure',
});

export const RERUN_HAZARD = 'Do not restart Trainer yet: it would create the JobSet again, and train again from the start.';

/** After its TTL, only the JobSet's last Event shows how it ended. */
export function outcomeInEvents({ events, pods }: Family): Outcome | undefined {
  const last = events.findLast(({ about }) => about.kind === JOB_SETS.kind);
  const result = ENDINGS[last?.reason ?? ''];
  if (!last || !result || pods.some(isActive)) return undefined;
  return {
    result,
    what: `Its JobSet ${result === 'success' ? 'completed' : 'failed'} and has been deleted`,
    since: last.lastAt,
    isInferred: true,
    evidence: [`Event ${last.reason} on JobSet ${last.about.name}: ${last.message}`],
    nextStep: `${result === 'success' ? 'Complete records the success' : 'Delete the TrainJob'}, which keeps it from running again. ${RERUN_HAZARD}`,
  };
}

/** A TrainJob's spec names neither its replica types nor its rules: without the JobSet, little can be said. */
export function modelWithoutSet(
  { pods }: Family,
  counts: JobCounts,
  state: JobState,
  context: Context,
): ReturnType<typeof modelOfSet> {
  const podsByType = groupBy(pods, groupNameOf);
  const types = new Set([...counts.map(({ name }) => name), ...podsByType.keys()]);
  const replicas = [...types].map((type) => {
    const own = podsByType.get(type) ?? [];
    return { type, role: roleByName(type), wanted: own.length, pods: own, absent: 0, startsFreely: true };
  });
  const unknown = 'Its JobSet defines this, and the JobSet cannot be seen.';
  const rules = { successRule: unknown, failureRule: unknown };
  const isGone = !context.lacks(JOB_SETS.resource);
  return {
    ...rules,
    replicas,
    indexOf: completionIndexOf,
    deciders: [],
    // A finished Job's pods stay, so a success with no succeeded pod is not real.
    unfinishedDeciders: isGone || pods.some(hasSucceeded) ? [] : pods.filter(isActive),
    policy: ruleLines(rules),
    removal: {
      pods: isFinished(state) ? pods.filter(hasNotEnded) : [],
      policy: 'a finished TrainJob keeps no pod running',
      optional: [],
    },
    notRunning:
      isGone || pods.length === 0 ? { what: isGone ? 'its JobSet is gone' : 'it has no pods', since: undefined } : undefined,
    counts: replicas.flatMap(({ type, pods: own }) => {
      const claimed = counts.find(({ name }) => name === type)?.active ?? 0;
      return claimed > 0 && !own.some(isActive) ? [{ label: `${type} active Jobs`, claimed, found: 0, pods: own }] : [];
    }),
  };
}
