import { capacityReply } from '@/lib/server/capacity/reply';
import { json } from '@/lib/server/replies';
import { viewerRoute } from '@/lib/server/route';

export const GET = viewerRoute(async ({ asked }) => json(await capacityReply(asked)));
