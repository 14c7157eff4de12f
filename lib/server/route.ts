// What the handlers under app/ share: the guard, the runtime, the viewer, and errors as JSON.
import type { JobRef } from '@/lib/api/jobs';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { askedBy, clustersIn, clusterWithJob, type AllAsked, type Asked } from './asked';
import { guard } from './guard';
import { errorReply, withHeaders } from './replies';
import { refOf, type Params } from './requests';
import { runningRuntime } from './running';
import type { Runtime } from './runtime';
import { securityHeaders } from './security-headers';
import { serverSettings } from './settings';

interface Call {
  runtime: Runtime;
  request: Request;
  params: Params;
}

type Handler<Given> = (call: Given) => Response | Promise<Response>;

type NextHandler = (request: Request, context: { params: Promise<unknown> }) => Promise<Response>;

async function answer(handle: Handler<Call>, request: Request, params: Params): Promise<Response> {
  const runtime = runningRuntime();
  try {
    // proxy.ts has done this too, for every route but an action's.
    guard(request, serverSettings());
    if (!runtime) throw new TrainwatchError('not-started', 'Trainwatch is starting.', 503);
    if (runtime.isClosed) throw new TrainwatchError('shutting-down', 'Trainwatch is shutting down.', 503);
    return await handle({ runtime, request, params });
  } catch (error) {
    if (!(error instanceof TrainwatchError) && !request.signal.aborted)
      runtime?.log('error', { message: messageOf(error), stack: error instanceof Error ? error.stack : undefined });
    return errorReply(error);
  }
}

/** A route whose answer is the same for everyone. */
export function route(handle: Handler<Call>): NextHandler {
  return async (request, { params }) => {
    const response = await answer(handle, request, ((await params) ?? {}) as Params);
    return withHeaders(response, securityHeaders(serverSettings()));
  };
}

/** A route whose answer depends on the rights of the person who asks, in the clusters that they ask for. */
export function viewerRoute(handle: Handler<Call & { asked: AllAsked }>): NextHandler {
  return route((call) => handle({ ...call, asked: askedBy(call.request, clustersIn(call.request, call.runtime.clusters)) }));
}

/** A route about one job, in the one cluster that it can mean. */
export function jobRoute(handle: Handler<Call & Asked & { ref: JobRef }>): NextHandler {
  return viewerRoute(async ({ asked, ...call }) => {
    const ref = refOf(call.request, call.params);
    const { cluster, viewer } = await clusterWithJob(asked, ref);
    return handle({ ...call, cluster, viewer, ref });
  });
}
