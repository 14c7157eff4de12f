import { TrainwatchError } from '@/lib/util/errors';
import { route } from '@/lib/server/route';

export const GET = route(({ runtime }) => {
  if (runtime.settings.identity)
    throw new TrainwatchError('not-found', 'Metrics name every namespace, so they are served on --metrics-port.', 404);
  return runtime.metrics.response();
});
