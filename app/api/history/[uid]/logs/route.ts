// The logs in a record. It takes the same query as a job's logs.
import { READ_LOGS } from '@/lib/access/needs';
import { TrainwatchError } from '@/lib/util/errors';
import { logAsStream } from '@/lib/sources/logs/saved-logs';
import { logsResponse } from '@/lib/sources/logs/respond';
import type { OpenLog } from '@/lib/sources/logs/log-source';
import { queryOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ runtime, viewer, request, params }) => {
  const { job, logs } = await runtime.history.open(viewer, params.uid ?? '');
  await viewer.ofRecords.require(READ_LOGS, job.namespace);
  const query = queryOf(request);
  const asked = query.getAll('pod');
  if (logs.size === 0 || (asked.length > 0 && !asked.some((pod) => logs.has(pod))))
    throw new TrainwatchError('no-logs', 'No such log was saved.', 404);
  const open: OpenLog = async ({ pod, container, previous }, { tail }) => {
    const log = logs.get(pod)?.filter((one) => one.container === container)[Number(previous)];
    if (!log) throw new TrainwatchError('no-logs', 'No such log was saved.', 404);
    return logAsStream(Buffer.from(log.text), tail);
  };
  const pods = job.podsWithLogs;
  return logsResponse(
    { isEmpty: false, isLive: false, streams: runtime.fleet.logs.streams, opener: () => open },
    {
      namespace: job.namespace,
      jobName: job.name,
      pods,
      currentPods: async () => pods,
      query,
      signal: request.signal,
    },
  );
});
