// What a waiting job asks for, beside what the nodes and its queue have.
import { CapacityReader } from '@/lib/server/capacity';
import { json } from '@/lib/server/replies';
import { refOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

let reader: CapacityReader | undefined;

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const { seen } = await runtime.projections.verdict(viewer, refOf(request, params));
  reader ??= new CapacityReader(runtime.connection?.client, runtime.fleet.store, runtime.settings.accelerators);
  return json(await reader.read(seen.reading, viewer));
});
