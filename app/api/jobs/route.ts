import { searchOf } from '@/lib/server/asked-search';
import { rawJson } from '@/lib/server/replies';
import { namespacesOf, queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';
import { jobsJson } from '@/lib/server/seen/jobs-reply';

export const GET = viewerRoute(async ({ asked, request, runtime }) => {
  const query = queryOf(request);
  return rawJson(await jobsJson(asked, namespacesOf(query), searchOf(query, runtime)));
});
