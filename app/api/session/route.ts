import { json } from '@/lib/server/replies';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(({ runtime, asked }) => json(runtime.sessionOf(asked)));
