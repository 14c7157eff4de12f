import { isSet, namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(({ runtime, asked, request }) => {
  const query = queryOf(request);
  return runtime.hub.open({
    asked,
    session: runtime.sessionOf(asked),
    namespaces: namespacesOf(query),
    focus: query.get('job') ?? undefined,
    touched: isSet(query, 'touched'),
    deltas: isSet(query, 'deltas'),
    signal: request.signal,
  });
});
