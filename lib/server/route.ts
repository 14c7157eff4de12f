// What the handlers under app/ share: the guard, the runtime, the viewer, and errors as JSON.
import type { Viewer } from '@/lib/access/viewer';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { guard } from './guard';
import { errorReply, withHeaders } from './replies';
import type { Params } from './requests';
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

/** A route whose answer depends on the rights of the person who asks. */
export function viewerRoute(handle: Handler<Call & { viewer: Viewer }>): NextHandler {
  return route((call) => handle({ ...call, viewer: call.runtime.viewerOf(call.request.headers) }));
}
