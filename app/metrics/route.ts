import { notFound } from '@/lib/util/errors';
import { clustersIn } from '@/lib/server/asked';
import { route } from '@/lib/server/route';

export const GET = route(({ runtime, request }) => {
  if (runtime.settings.identity) throw notFound('Metrics name every namespace, so they are served on --metrics-port.');
  return runtime.metricsOf(clustersIn(request, runtime.clusters));
});
