import { noSuchJob } from '@/lib/actions/missing-job';
import { planFor } from '@/lib/actions/plan';
import type { JobRef } from '@/lib/api/jobs';
import { TrainwatchError } from '@/lib/util/errors';
import { wrongMethod } from '@/lib/server/guard';
import { json } from '@/lib/server/replies';
import { actionOf, confirmationOf, isSet, queryOf, refOf, type Params } from '@/lib/server/requests';
import { route, viewerRoute } from '@/lib/server/route';
import type { Runtime } from '@/lib/server/runtime';

const REFUSALS = {
  changed: { status: 409, code: 'plan-changed' },
  'not-offered': { status: 422, code: 'not-offered' },
  denied: { status: 403, code: 'forbidden' },
};

/** A plan reads the cluster itself, so it must be limited to the namespaces that the server was given. */
function refToActOn({ settings: { namespaces } }: Runtime, request: Request, params: Params): JobRef {
  const ref = refOf(request, params);
  if (namespaces.length > 0 && !namespaces.includes(ref.namespace)) throw noSuchJob(ref);
  return ref;
}

/** Shows the plan. */
export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const { fleet, actions } = runtime;
  const asked = {
    ref: refToActOn(runtime, request, params),
    action: actionOf(params),
    override: isSet(queryOf(request), 'override'),
    avoidNode: queryOf(request).get('avoidNode') ?? undefined,
    viewer,
  };
  if (actions) return json(await actions.preview(asked));
  const { whole, seen } = await runtime.projections.verdict(viewer, asked.ref);
  const verdict = fleet.judge(whole.subject, { user: 'a person' });
  return json({ ...planFor(asked.action, verdict, asked.override, runtime.place, seen).plan, denied: runtime.readOnlyBecause });
});

/** Runs the plan that was confirmed. */
export const POST = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const { actions, metrics } = runtime;
  const asked = { ref: refToActOn(runtime, request, params), action: actionOf(params), viewer };
  if (!actions || runtime.readOnlyBecause) throw new TrainwatchError('read-only', runtime.readOnlyBecause ?? '', 403);
  const { override, avoidNode, ...confirmation } = await confirmationOf(request);
  const conclusion = await actions.run({ ...asked, override, avoidNode }, confirmation);
  metrics.countAction(asked, conclusion);
  if (conclusion.is === 'ran') return json(conclusion.result);
  const { plan, is } = conclusion;
  const message =
    is === 'changed' ? 'The plan has changed since you confirmed it. Nothing was written.' : (plan.denied ?? plan.reason);
  return json({ error: { code: REFUSALS[is].code, message }, plan }, REFUSALS[is].status);
});

// This route skips proxy.ts, and Next's own answer to another method has no body.
const refuse = route(() => Promise.reject(wrongMethod()));
export { refuse as DELETE, refuse as OPTIONS, refuse as PATCH, refuse as PUT };
