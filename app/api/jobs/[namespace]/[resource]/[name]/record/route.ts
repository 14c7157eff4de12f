// The record of a job that is still there, as a file for a ticket. Nothing is stored.
import { READ_LOGS } from '@/lib/access/needs';
import { TrainwatchError } from '@/lib/util/errors';
import { recordFile } from '@/lib/server/history';
import { refOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const ref = refOf(request, params);
  await viewer.require({ verb: 'get', resource: ref.resource }, ref.namespace);
  const { whole } = await runtime.projections.verdict(viewer, ref);
  const { maker } = runtime.records;
  if (!maker) throw new TrainwatchError('snapshot', 'This is a snapshot, and a record is made from a cluster.', 404);
  const readsLogs = (await viewer.mayRead(READ_LOGS, ref.namespace)) === 'allowed';
  const { record } = await maker.recordNow(whole, { readsLogs });
  return recordFile(await runtime.history.cut(viewer, record));
});
