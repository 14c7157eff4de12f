import type { ActionName, Plan } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';

export type BulkAction = 'complete' | 'cleanUp';

/** Revive comes before Clean Up, which would remove what a revived job needs. */
const ROW_ACTIONS: ActionName[] = ['complete', 'markFailed', 'revive', 'restart', 'abort', 'cleanUp'];

/** The one action that a row shows. */
export function rowAction(job: JobSummary): ActionName | undefined {
  return ROW_ACTIONS.find((action) => job.actions[action]?.offered);
}

const ORPHANS = 'Orphans may still be training. Remove them from their own row.';

/** Why a job is no part of a bulk action, by its row. */
export function whyNotInBulk(job: JobSummary, action: BulkAction): string | undefined {
  if (parseJobId(job.id)?.orphans) return action === 'cleanUp' ? ORPHANS : 'The job is gone.';
  const { offered, denied } = job.actions[action];
  if (offered) return denied;
  if (job.error) return 'It could not be judged.';
  const finished = job.state === 'Succeeded' || job.state === 'Failed';
  if (action === 'cleanUp') return finished ? 'No pod of it goes without an override.' : 'It has not finished.';
  if (finished || job.state === 'Finishing' || job.state === 'Suspended') return `It is ${job.phase ?? job.state} already.`;
  return 'Its pods do not show success.';
}

/** The same by its plan, which is newer than the row and has the last word. */
export function whyPlanNotInBulk(plan: Plan): string | undefined {
  if (parseJobId(plan.job)?.orphans) return ORPHANS;
  if (!plan.offered) return plan.reason;
  return plan.override || plan.confirmByName ? 'It needs its name typed. Act on it from its own row.' : plan.denied;
}
