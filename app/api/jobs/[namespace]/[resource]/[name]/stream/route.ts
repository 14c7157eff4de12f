import { refOf } from '@/lib/server/requests';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(({ runtime, viewer, request, params }) =>
  runtime.hub.openJob(viewer, refOf(request, params), request.signal),
);
