import { ACTIONS, DEPARTURE_WAIT_MS, type ActionName, type ActionResult, type Plan } from '@/lib/api/actions';
import { jobUrl, parseJobId } from '@/lib/api/paths';
import { messageOf } from '@/lib/util/errors';
import { RequestError, apiFetch, getJson, withTimeout } from './api';

/** Opens the plan of an action on a job. */
export type OnAction = (id: string, action: ActionName, override?: boolean) => void;

/** The result of confirming a plan. */
export type RunReply =
  | { kind: 'ran'; result: ActionResult }
  /** The job changed since the plan was made. This request wrote nothing. */
  | { kind: 'replanned'; plan: Plan }
  /** A right is missing. This request wrote nothing. */
  | { kind: 'denied'; message: string }
  /** This request wrote nothing, for another reason. */
  | { kind: 'refused'; message: string }
  /** No answer from Trainwatch itself: the plan may have run. */
  | { kind: 'unknown'; message: string };

/** A write is sent when the person confirms it or not at all: it is never retried, and never held back until the network returns. */
export const WRITE_OPTIONS = { retry: false, networkMode: 'always' } as const;

/** Longer than the server takes when it waits for a controller twice, or for a silent API server once. */
const TIMEOUT_MS = 30_000;
const TIMEOUT_PER_STEP_MS = 50;

/** Each showing of a plan is one confirmation, however often it is sent. */
const confirmationIds = new WeakMap<Plan, string>();

function confirmationIdOf(plan: Plan): string {
  // `randomUUID` exists only on pages served over HTTPS or from localhost.
  const id = confirmationIds.get(plan) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  confirmationIds.set(plan, id);
  return id;
}

function actionUrl(id: string, action: ActionName, query?: Record<string, string>): string {
  const job = parseJobId(id);
  if (!job) throw new Error(`"${id}" does not name a job.`);
  return jobUrl(job, `actions/${ACTIONS[action].slug}`, query);
}

export function fetchPlan(
  id: string,
  action: ActionName,
  override: boolean,
  signal: AbortSignal,
  avoidNode?: string,
): Promise<Plan> {
  const url = actionUrl(id, action, { ...(override && { override: 'true' }), ...(avoidNode && { avoidNode }) });
  return withTimeout(TIMEOUT_MS, (timeout) => getJson<Plan>(url, AbortSignal.any([signal, timeout])));
}

export function replyOfError(error: unknown): RunReply {
  if (!(error instanceof RequestError)) return { kind: 'unknown', message: messageOf(error) };
  // The dialogs say this in their own place.
  const message = error.message.replace(/ Nothing was written\.$/, '');
  if (error.code === 'forbidden') return { kind: 'denied', message };
  const plan = (error.body as { plan?: Plan } | undefined)?.plan;
  if (plan) return { kind: 'replanned', plan };
  const refusedByTrainwatch = error.body !== undefined && (error.status < 500 || error.status === 503);
  return { kind: refusedByTrainwatch || error.status === 401 ? 'refused' : 'unknown', message };
}

export const waitsForPods = ({ action, copy, pods }: Plan): boolean =>
  action === 'restart' || (copy !== undefined && pods.length > 0);

/** Sending the same `plan` object again gives the first result, if the first request reached the server. */
export async function runPlan(plan: Plan): Promise<RunReply> {
  const body = JSON.stringify({
    planId: plan.id,
    override: plan.override,
    avoidNode: plan.avoidNode,
    confirmationId: confirmationIdOf(plan),
  });
  const headers = { 'Content-Type': 'application/json' };
  const departureMs = waitsForPods(plan) ? DEPARTURE_WAIT_MS : 0;
  try {
    return await withTimeout(TIMEOUT_MS + TIMEOUT_PER_STEP_MS * plan.steps.length + departureMs, async (signal) => {
      const response = await apiFetch(actionUrl(plan.job, plan.action), { method: 'POST', headers, body, signal });
      return { kind: 'ran', result: (await response.json()) as ActionResult };
    });
  } catch (error) {
    return replyOfError(error);
  }
}
