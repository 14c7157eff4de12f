import type { PodView } from '@/lib/api/jobs';
import { LOG_LIMITS } from '@/lib/api/logs';
import { HEARTBEAT_MS } from '@/lib/api/stream';
import { TrainwatchError } from '@/lib/util/errors';
import { pulledBody } from './body';
import { downloadName, openDownload, type StartOf } from './download';
import type { LogSource } from './log-source';
import { parseLogQuery } from './query';
import { openView, viewTargets } from './view';

export interface LogsRequest {
  namespace: string;
  jobName: string;
  /** The job's pods. No other pod is ever read. */
  pods: PodView[];
  /** The same, as they are later: a followed log outlasts `pods`. */
  currentPods(): Promise<PodView[]>;
  startOf: StartOf;
  /** As `lib/api/logs.ts` describes it. */
  query: URLSearchParams;
  /** Ends the reply and every stream behind it. The body aborts it however it ends, and the caller must if there is no body. */
  life: AbortController;
}

const HEADERS = { 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff', 'X-Accel-Buffering': 'no' };

export async function logsResponse(logs: LogSource, request: LogsRequest): Promise<Response> {
  const { namespace, jobName, pods, currentPods, life } = request;
  if (logs.isEmpty) throw new TrainwatchError('no-logs', 'This snapshot has no logs.', 404);
  const search = new URLSearchParams(request.query);
  if (!logs.isLive) search.delete('follow');
  const query = parseLogQuery(search, pods);
  const targets = query.download ? [] : viewTargets(query);
  const streams = logs.streams.take(query.download ? 1 : Math.min(targets.length, LOG_LIMITS.podsPerRequest), life.signal);
  const open = logs.opener(namespace, pods, life.signal);

  if (query.download) {
    const disposition = `attachment; filename="${downloadName(jobName, query)}"`;
    const headers = { ...HEADERS, 'Content-Type': 'text/plain; charset=utf-8', 'Content-Disposition': disposition };
    return new Response(pulledBody(await openDownload(open, query, request.startOf), life), { headers });
  }
  const view = await openView(open, query, targets, { streams, currentPods, signal: life.signal });
  const body = pulledBody(view, life, HEARTBEAT_MS);
  return new Response(body, { headers: { ...HEADERS, 'Content-Type': 'application/x-ndjson; charset=utf-8' } });
}
