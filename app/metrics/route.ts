import { notFound } from '@/lib/util/errors';
import { route } from '@/lib/server/route';

export const GET = route(({ runtime }) => {
  if (runtime.settings.identity) throw notFound('Metrics name every namespace, so they are served on --metrics-port.');
  return runtime.metrics.response();
});
