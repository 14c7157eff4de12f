import { clustersIn } from '@/lib/server/asked';
import { plainText } from '@/lib/server/replies';
import { route } from '@/lib/server/route';

/** One cluster that cannot be read must not take the server away from the others. */
export const GET = route(({ runtime, request }) =>
  clustersIn(request, runtime.clusters, { isOpen: true }).some(({ fleet }) => fleet.isReady)
    ? plainText('ok\n')
    : plainText('The first sync has not finished.\n', 503),
);
