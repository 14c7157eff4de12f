// What a waiting job asks for, beside what the nodes and its queue have.
import { json } from '@/lib/server/replies';
import { refOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const { seen } = await runtime.projections.verdict(viewer, refOf(request, params));
  return json(await runtime.capacity.read(seen.reading, viewer));
});
