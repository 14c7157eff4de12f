import { ACTIONS, type ActionName, type ActionResult, type Plan } from '@/lib/api/actions';
import { jobUrl, parseJobId } from '@/lib/api/paths';
import { ApiError, getJson, messageOf, postJson } from './api';

/** What came of confirming a plan. */
export type Attempt =
  | { kind: 'ran'; result: ActionResult }
  /** The job changed since the plan was made. Nothing was written. */
  | { kind: 'replanned'; plan: Plan }
  /** Nothing was written. */
  | { kind: 'refused'; message: string }
  /** No answer from Trainwatch itself: the plan may have run. */
  | { kind: 'unknown'; message: string };

function actionUrl(id: string, action: ActionName, query?: Record<string, string>): string {
  const job = parseJobId(id);
  if (!job) throw new Error(`"${id}" does not name a job.`);
  return jobUrl(job, `actions/${ACTIONS[action].slug}`, query);
}

export function fetchPlan(id: string, action: ActionName, override: boolean, signal?: AbortSignal): Promise<Plan> {
  return getJson<Plan>(actionUrl(id, action, override ? { override: 'true' } : {}), signal);
}

export function attemptOfError(error: unknown): Attempt {
  if (!(error instanceof ApiError)) return { kind: 'unknown', message: messageOf(error) };
  const plan = (error.body as { plan?: Plan } | undefined)?.plan;
  if (plan) return { kind: 'replanned', plan };
  const refusedByTrainwatch = error.body !== undefined && (error.status < 500 || error.status === 503);
  return { kind: refusedByTrainwatch || error.status === 401 ? 'refused' : 'unknown', message: error.message };
}

export async function runPlan(plan: Plan): Promise<Attempt> {
  try {
    const body = { planId: plan.id, override: plan.override };
    return { kind: 'ran', result: await postJson<ActionResult>(actionUrl(plan.job, plan.action), body) };
  } catch (error) {
    return attemptOfError(error);
  }
}
