import type { HttpsClient } from './https-client';
import { pathOf, type Collection } from './paths';
import { readPod } from './pod-fields';
import { decodeReply, message, PROTOBUF, text } from './protobuf';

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

const listMetadata = message({ 2: ['resourceVersion', text], 3: ['continue', text] });

/** Lists in pages, and keeps only what `keep` makes of each object, so that the raw list is never in memory at once. */
export async function listAll<T>(
  client: HttpsClient,
  collection: Collection,
  keep: (raw: RawObject) => T | undefined,
  { query, signal }: ListOptions = {},
): Promise<{ items: T[]; resourceVersion: string }> {
  const headers = collection.resource === 'pods' ? { Accept: `${PROTOBUF}, application/json` } : undefined;
  const fetchPage = (token: string | undefined): Promise<Buffer> =>
    client.bytes({ path: pathOf(collection), query: { ...query, limit: String(PAGE_SIZE), continue: token }, headers, signal });
  const items: T[] = [];
  const take = (raw: RawObject): void => {
    const item = keep(raw);
    if (item !== undefined) items.push(item);
  };
  for (let pending = fetchPage(undefined); ;) {
    const bytes = await pending;
    const page = (decodeReply(bytes, { 1: ['metadata', listMetadata] }) ?? client.parse(bytes)) as Page;
    const token = page.metadata?.continue;
    if (token) {
      // The server works on the next page while we read this one.
      pending = fetchPage(token);
      pending.catch(() => {});
      await new Promise(setImmediate);
    }
    if (page.items) page.items.forEach(take);
    else decodeReply(bytes, { 2: ['items', (reader) => take(readPod(reader))] });
    if (!token) return { items, resourceVersion: page.metadata?.resourceVersion ?? '' };
  }
}
