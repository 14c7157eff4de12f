import { json } from '@/lib/server/replies';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ runtime, viewer, params }) => {
  const { job } = await runtime.history.open(viewer, params.uid ?? '');
  return json(runtime.records.runs?.withLinks(job, job.id, job.uid) ?? job);
});
