import { isSet, namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(({ runtime, viewer, request }) => {
  const query = queryOf(request);
  return runtime.hub.open({
    viewer,
    session: runtime.sessionOf(viewer),
    namespaces: namespacesOf(query),
    focus: query.get('job') ?? undefined,
    touched: isSet(query, 'touched'),
    deltas: isSet(query, 'deltas'),
    signal: request.signal,
  });
});
