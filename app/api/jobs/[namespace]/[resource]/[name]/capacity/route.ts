// What a waiting job asks for, beside what the nodes and its queue have.
import { jobCapacity } from '@/lib/server/capacity/job-card';
import { json } from '@/lib/server/replies';
import { jobRoute } from '@/lib/server/route';

export const GET = jobRoute(async ({ cluster, viewer, ref }) => {
  const { seen } = await cluster.projections.verdict(viewer, ref);
  return json(await jobCapacity(cluster.fleet, seen.reading, viewer));
});
