// Every digest of a log is made here, one at a time and in slices, so that no log holds up the server.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { digestInSlices, type Digest, type DigestOptions } from '@/lib/judge/diagnosis/log/digest';
import type { Ms } from '@/lib/model/objects/types';
import { inSlice } from '@/lib/util/slices';

const MAX_KEPT_BYTES = 16 * 1024 * 1024;

/** Side by side, each would take its slice in every turn of the event loop. */
const oneAtATime = pLimit(1);

export function digest(log: string, options: DigestOptions): Promise<Digest> {
  return oneAtATime(async () => {
    const slices = digestInSlices(log, options);
    for (;;) {
      const slice = await inSlice(() => slices.next());
      if (slice.done) return slice.value;
    }
  });
}

const kept = new LRUCache<string, { digest: Digest; readAt: Ms }>({
  maxSize: MAX_KEPT_BYTES,
  sizeCalculation: (one) => JSON.stringify([one.digest, [...one.digest.hosts]]).length,
});

/** No line counts as later than the reading, so the time of reading matters only to a log that goes past it. */
function endsBefore({ lastLine, track }: Digest, time: Ms): boolean {
  return Math.max(Date.parse(lastLine?.stamp ?? '') || 0, track.all.at ?? 0) < time;
}

/** For a log that does not grow. A record's logs are judged again whenever it is written or opened. */
export async function digestOnce(log: Buffer, options: Omit<DigestOptions, 'before'>, patternSource = ''): Promise<Digest> {
  const { readAt } = options;
  const key = await inSlice(() => createHash('sha256').update(log).digest('base64') + patternSource);
  const known = kept.get(key);
  if (known && (known.readAt === readAt || endsBefore(known.digest, Math.min(known.readAt, readAt)))) return known.digest;
  const made = await digest(log.toString(), options);
  kept.set(key, { digest: made, readAt });
  return made;
}
