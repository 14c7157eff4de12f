import type { JobDetail } from '@/lib/api/jobs';
import { askedBy } from '@/lib/server/asked';
import { detailOf } from '@/lib/server/multikueue';
import { jobRoute } from '@/lib/server/route';

export const GET = jobRoute(({ runtime, request, cluster, viewer, ref }) => {
  const read = (): Promise<JobDetail> => detailOf({ cluster, viewer }, ref, () => askedBy(request, runtime.clusters));
  return runtime.hub.openJob({ fleet: cluster.fleet, viewer, ref, read }, request.signal);
});
