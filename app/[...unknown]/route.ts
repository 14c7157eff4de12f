import { TrainwatchError } from '@/lib/util/errors';
import { route } from '@/lib/server/route';

export const GET = route(() => {
  throw new TrainwatchError('not-found', 'There is no such route.', 404);
});
