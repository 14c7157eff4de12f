import type { JobDetail } from '@/lib/api/jobs';
import { askedBy } from '@/lib/server/asked';
import { detailOf } from '@/lib/server/multikueue';
import { rawJson } from '@/lib/server/replies';
import { jobRoute } from '@/lib/server/route';
import { perObject } from '@/lib/util/per-object';

/** People with the same rights get the same object. */
const bytesOf = perObject((detail: JobDetail) => Buffer.from(JSON.stringify(detail)));

export const GET = jobRoute(async ({ runtime, request, ref, ...asked }) =>
  rawJson(bytesOf(await detailOf(asked, ref, () => askedBy(request, runtime.clusters)))),
);
