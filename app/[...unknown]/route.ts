import { notFound } from '@/lib/util/errors';
import { route } from '@/lib/server/route';

export const GET = route(() => {
  throw notFound('There is no such route.');
});
