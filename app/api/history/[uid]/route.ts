import { placed } from '@/lib/api/clusters';
import { clusterWithRecord } from '@/lib/server/asked';
import { json } from '@/lib/server/replies';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ asked, params: { uid = '' } }) => {
  const { cluster, viewer } = await clusterWithRecord(asked, uid);
  const { job } = await cluster.history.open(viewer, uid);
  return json(placed(cluster.place, cluster.records.runs?.withLinks(job, job.id, job.uid) ?? job));
});
