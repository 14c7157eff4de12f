import { HISTORY_PAGE } from '@/lib/api/history';
import { splitId } from '@/lib/api/paths';
import { historyPage } from '@/lib/history/pages';
import { ambiguous } from '@/lib/server/asked';
import { json } from '@/lib/server/replies';
import { namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { badRequest } from '@/lib/util/errors';
import { joined } from '@/lib/util/words';

const LONGEST_SEARCH = 500;

export const GET = viewerRoute(async ({ asked, request }) => {
  const query = queryOf(request);
  const [search, job, after] = ['q', 'job', 'after'].map((name) => query.get(name) || undefined);
  const limit = Number(query.get('limit') ?? HISTORY_PAGE.usual);
  if (!Number.isInteger(limit) || limit < 1 || limit > HISTORY_PAGE.most)
    throw badRequest(`limit must be a whole number from 1 to ${HISTORY_PAGE.most}.`);
  if (search && search.length > LONGEST_SEARCH) throw badRequest(`A search may have ${LONGEST_SEARCH} characters at most.`);
  const namespaces = namespacesOf(query);
  const named = job === undefined ? undefined : splitId(job);
  const wanted = asked.filter(({ cluster: { place } }) => (named?.cluster ?? place.cluster) === place.cluster);
  const parts = wanted.map(async ({ cluster: { history, place }, viewer, withinMs }) => {
    const cluster = place.isOneOfSeveral ? place.cluster : undefined;
    const found = await history.find(viewer, {
      namespaces,
      search,
      job: named?.id,
      cluster,
      withinMs: wanted.length > 1 ? withinMs : undefined,
    });
    return { place, ...found };
  });
  const found = await Promise.all(parts);
  const having = found.filter(({ records }) => records.length > 0).map(({ place }) => place.cluster);
  if (job !== undefined && having.length > 1) throw ambiguous(`${joined(having)} each have records of a job of this name.`);
  return json(historyPage(found, limit, after));
});
