import { HISTORY_PAGE } from '@/lib/api/history';
import { json } from '@/lib/server/replies';
import { namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { badRequest } from '@/lib/util/errors';

const LONGEST_SEARCH = 500;

export const GET = viewerRoute(async ({ runtime, viewer, request }) => {
  const query = queryOf(request);
  const [search, job, after] = ['q', 'job', 'after'].map((name) => query.get(name) || undefined);
  const limit = Number(query.get('limit') ?? HISTORY_PAGE.usual);
  if (!Number.isInteger(limit) || limit < 1 || limit > HISTORY_PAGE.most)
    throw badRequest(`limit must be a whole number from 1 to ${HISTORY_PAGE.most}.`);
  if (search && search.length > LONGEST_SEARCH) throw badRequest(`A search may have ${LONGEST_SEARCH} characters at most.`);
  return json(await runtime.history.list(viewer, { namespaces: namespacesOf(query), search, job, after, limit }));
});
