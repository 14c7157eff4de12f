import { HISTORY_PAGE } from '@/lib/api/history';
import { splitId } from '@/lib/api/paths';
import { historyPage } from '@/lib/history/pages';
import { looksAtPods } from '@/lib/judge/triage/search/match';
import { ambiguous } from '@/lib/server/asked';
import { searchOf } from '@/lib/server/asked-search';
import { json } from '@/lib/server/replies';
import { namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { syncOf } from '@/lib/server/seen/jobs-reply';
import { badRequest } from '@/lib/util/errors';
import { joined } from '@/lib/util/words';

export const GET = viewerRoute(async ({ asked, request, runtime }) => {
  const query = queryOf(request);
  const [job, after] = ['job', 'after'].map((name) => query.get(name) || undefined);
  const limit = Number(query.get('limit') ?? HISTORY_PAGE.usual);
  if (!Number.isInteger(limit) || limit < 1 || limit > HISTORY_PAGE.most)
    throw badRequest(`limit must be a whole number from 1 to ${HISTORY_PAGE.most}.`);
  const searching = searchOf(query, runtime);
  const namespaces = namespacesOf(query);
  const named = job === undefined ? undefined : splitId(job);
  const wanted = asked.filter(({ cluster: { place } }) => (named?.cluster ?? place.cluster) === place.cluster);
  const parts = wanted.map(async ({ cluster: { history, place, fleet }, viewer, withinMs }) => {
    const found = await history.find(viewer, {
      namespaces,
      needsPodNames: searching?.search.terms.some(looksAtPods),
      job: named?.id,
      withinMs: wanted.length > 1 ? withinMs : undefined,
    });
    return { place, sync: fleet.sync(true), ...found };
  });
  const found = await Promise.all(parts);
  const having = found.filter(({ records }) => records.length > 0).map(({ place }) => place.cluster);
  if (job !== undefined && having.length > 1) throw ambiguous(`${joined(having)} each have records of a job of this name.`);
  // A cluster that is not up to date may have lost jobs that are not recorded yet.
  const search = searching && { search: searching.search, searched: { ...searching.limits, sync: syncOf(found) } };
  return json(historyPage(found, limit, after, search));
});
