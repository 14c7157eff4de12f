import { ACTIONS, isSuggested, type ActionName, type Plan } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import { plural } from '@/lib/util/format';

export type BulkAction = 'complete' | 'cleanUp' | 'suspend';

/** What a person types to delete, in bulk, running pods that the jobs' policies keep. */
export const BEYOND_POLICY = 'beyond policy';

/** Revive comes before Clean Up, which would remove what a revived job needs. */
const ROW_ACTIONS: ActionName[] = ['complete', 'markFailed', 'revive', 'restart', 'abort', 'resume', 'cleanUp'];

export interface ShownAction {
  action: ActionName;
  override: boolean;
  label: string;
}

function shown({ actions }: JobSummary, action: ActionName, override = false): ShownAction {
  const gpusKept = (override && action === 'cleanUp' && actions.cleanUp.kept?.gpus) || 0;
  const label = gpusKept > 0 ? `Free ${plural(gpusKept, 'GPU')}` : ACTIONS[action].label;
  return { action, override, label: override ? `${label}…` : label };
}

/** The one action that a row shows. It never invites the removal of kept pods that may still train. */
export function rowAction(job: JobSummary): ShownAction | undefined {
  const action = ROW_ACTIONS.find((name) => isSuggested(name, job.actions[name]));
  if (action) return shown(job, action);
  if (job.actions.restart?.calledFor && job.actions.restart.overridable) return shown(job, 'restart', true);
  return hasPodsToFree(job) ? shown(job, 'cleanUp', true) : undefined;
}

/** The one action that an open job shows: its row's, or else the usual way on. Orphans may still train, so nothing is advised for them. */
export function fittingAction(job: JobSummary): (ShownAction & { isAdvised: boolean }) | undefined {
  const ofRow = rowAction(job);
  if (ofRow) return { ...ofRow, isAdvised: job.state !== 'Deleted' && (!ofRow.override || ofRow.action === 'cleanUp') };
  // A copy would train beside pods that still run.
  const isOver = job.state === 'Failed' && !job.disagrees && !job.replicas.some(({ phases }) => phases.Running);
  const usual = isOver ? 'runAgain' : job.state === 'Suspended' && !job.restartUnderWay && 'resume';
  return usual && job.actions[usual]?.offered ? { ...shown(job, usual), isAdvised: false } : undefined;
}

/** Its policy keeps running pods, and nothing suggests that they do wanted work. */
export function hasPodsToFree({ actions: { cleanUp } }: JobSummary): boolean {
  return cleanUp.kept !== undefined && !cleanUp.kept.mayStillWork;
}

const ORPHANS = 'Orphans may still be training. Remove them from their own row.';

/** Why a job is no part of a bulk action, by its row. */
export function whyNotInBulk(job: JobSummary, action: BulkAction): string | undefined {
  if (job.knownByPods) return 'Trainwatch has no action for this kind.';
  // Waiting for its plan would hold up the jobs of the other clusters.
  if (job.stale) return 'Its cluster is not live.';
  if (parseJobId(job.id)?.orphans) return action === 'cleanUp' ? ORPHANS : 'The job is gone.';
  const offer = job.actions[action];
  if (offer?.offered || (action === 'cleanUp' && hasPodsToFree(job))) return offer?.denied;
  if (job.error) return 'It could not be judged.';
  if (offer?.kept) return 'Its pods may still do useful work. Act on it from its own row.';
  const finished = job.state === 'Succeeded' || job.state === 'Failed';
  if (action === 'cleanUp') return finished ? 'Deleting any of its pods needs an override.' : 'It has not finished.';
  // A job that waits in Kueue says Suspended, and Suspend takes it out of the queue.
  const isQueued = action === 'suspend' && job.findings.some(({ code }) => code === 'waiting-in-queue');
  if (finished || job.state === 'Finishing' || (job.state === 'Suspended' && !isQueued))
    return `It is ${job.phase ?? job.state} already.`;
  return action === 'suspend' ? undefined : 'Its pods do not show success.';
}

/** The same by its plan, which is newer than the row and decides. */
export function whyPlanNotInBulk(plan: Plan): string | undefined {
  if (parseJobId(plan.job)?.orphans) return ORPHANS;
  if (!plan.offered) return plan.reason;
  const isTypedForAll = plan.onlyBeyondPolicy || (plan.action === 'suspend' && !plan.override);
  return (plan.override || plan.confirmByName) && !isTypedForAll
    ? 'You must type its name. Act on it from its own row.'
    : plan.denied;
}
