import { recordFile } from '@/lib/server/history';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ runtime, viewer, params }) => {
  const { job, record } = await runtime.history.open(viewer, params.uid ?? '');
  await viewer.ofRecords.require({ verb: 'get', resource: job.resource }, job.namespace);
  return recordFile(record);
});
