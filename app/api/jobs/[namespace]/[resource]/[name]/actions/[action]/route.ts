import { noSuchJob } from '@/lib/actions/missing-job';
import { planFor } from '@/lib/actions/plan';
import type { JobRef } from '@/lib/api/jobs';
import { splitId } from '@/lib/api/paths';
import { TrainwatchError } from '@/lib/util/errors';
import { wrongMethod } from '@/lib/server/guard';
import { json } from '@/lib/server/replies';
import { actionOf, confirmationOf, isSet, queryOf } from '@/lib/server/requests';
import { jobRoute, route } from '@/lib/server/route';
import type { Runtime } from '@/lib/server/runtime';

const REFUSALS = {
  changed: { status: 409, code: 'plan-changed' },
  'not-offered': { status: 422, code: 'not-offered' },
  denied: { status: 403, code: 'forbidden' },
};

/** A plan reads the cluster itself, so it must be limited to the namespaces that the server was given. */
function refToActOn({ settings: { namespaces } }: Runtime, ref: JobRef): JobRef {
  if (namespaces.length > 0 && !namespaces.includes(ref.namespace)) throw noSuchJob(ref);
  return ref;
}

/** Shows the plan. */
export const GET = jobRoute(async ({ runtime, cluster, viewer, ref, request, params }) => {
  const { fleet, actions } = cluster;
  const asked = {
    ref: refToActOn(runtime, ref),
    action: actionOf(params),
    override: isSet(queryOf(request), 'override'),
    avoidNode: queryOf(request).get('avoidNode') ?? undefined,
    viewer,
  };
  if (actions) return json(await actions.preview(asked));
  const { whole, seen } = await cluster.projections.verdict(viewer, asked.ref);
  const verdict = fleet.judge(whole.subject, { user: 'a person' });
  return json({ ...planFor(asked.action, verdict, asked.override, cluster.place, seen).plan, denied: cluster.readOnlyBecause });
});

/** Runs the plan that was confirmed. */
export const POST = jobRoute(async ({ runtime, cluster, viewer, ref, request, params }) => {
  const { actions, metrics, place } = cluster;
  const asked = { ref: refToActOn(runtime, ref), action: actionOf(params), viewer };
  if (!actions || cluster.readOnlyBecause) throw new TrainwatchError('read-only', cluster.readOnlyBecause ?? '', 403);
  const { override, avoidNode, ...confirmation } = await confirmationOf(request);
  if ((splitId(confirmation.planId).cluster ?? place.cluster) !== place.cluster)
    throw new TrainwatchError(
      'wrong-cluster',
      `The plan was made for another cluster than ${place.cluster}. Nothing was written.`,
      409,
    );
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
