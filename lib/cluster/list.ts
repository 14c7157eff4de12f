import { setTimeout as sleep } from 'node:timers/promises';
import { isStatus } from './errors';
import type { HttpsClient } from './https-client';
import { pathOf, type Collection } from './paths';

export type RawObject = Record<string, unknown>;

interface Page {
  metadata?: { resourceVersion?: string; continue?: string };
  items?: RawObject[] | null;
}

export interface ListOptions {
  query?: Record<string, string | undefined>;
  signal?: AbortSignal;
}

const PAGE_SIZE = 500;
const THROTTLED_TRIES = 3;
const HEAD_BYTES = 2048;

/** Lists in pages, and keeps only what `keep` makes of each object, so that the raw list is never in memory at once. */
export async function listAll<T>(
  client: HttpsClient,
  collection: Collection,
  keep: (raw: RawObject) => T | undefined,
  { query, signal }: ListOptions = {},
): Promise<{ items: T[]; resourceVersion: string }> {
  const fetchPage = async (token: string | undefined, triesLeft = THROTTLED_TRIES): Promise<Buffer> => {
    try {
      return await client.bytes({
        path: pathOf(collection),
        query: { ...query, limit: String(PAGE_SIZE), continue: token },
        signal,
      });
    } catch (error) {
      // Starting again from the first page would only add to the load.
      if (token === undefined || !isStatus(error, 429) || triesLeft === 0) throw error;
      await sleep(error.retryAfterMs ?? 1000, undefined, { signal });
      return fetchPage(token, triesLeft - 1);
    }
  };
  const items: T[] = [];
  for (let pending = fetchPage(undefined); ;) {
    const bytes = await pending;
    // Built-in kinds put the token before their items, so the server can work on the next page while we parse this one.
    const earlyToken = /^\{[^{]*"metadata":\{[^{}]*"continue":"([\w=-]+)"/.exec(bytes.toString('latin1', 0, HEAD_BYTES))?.[1];
    if (earlyToken) {
      pending = fetchPage(earlyToken);
      pending.catch(() => {});
      await new Promise(setImmediate);
    }
    const page = client.parse(bytes) as Page;
    const token = page.metadata?.continue;
    if (token && !earlyToken) pending = fetchPage(token);
    for (const raw of page.items ?? []) {
      const item = keep(raw);
      if (item !== undefined) items.push(item);
    }
    if (!token) return { items, resourceVersion: page.metadata?.resourceVersion ?? '' };
  }
}
