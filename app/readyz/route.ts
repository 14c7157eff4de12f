import { plainText } from '@/lib/server/replies';
import { route } from '@/lib/server/route';

export const GET = route(({ runtime }) =>
  runtime.fleet.isReady ? plainText('ok\n') : plainText('The first sync has not finished.\n', 503),
);
