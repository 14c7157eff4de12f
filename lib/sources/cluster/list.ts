import type { V1ListMeta } from '@kubernetes/client-node';
import type { HttpsClient } from './https-client';
import { pathOf, type Collection } from './paths';
import { readPod } from './pod-fields';
import { decodeReply, message, PROTOBUF, text } from './protobuf';
import { ReplyBuffer } from './reply-buffer';

export type RawObject = Record<string, unknown>;

interface Page {
  /** The library calls it `_continue`. */
  metadata?: V1ListMeta & { continue?: string };
  items?: RawObject[] | null;
}

export interface ListOptions {
  query?: Record<string, string | undefined>;
  signal?: AbortSignal;
}

/** A page of JSON is parsed at once. Jobs are large and few, and in smaller pages they are garbage before they reach the old heap. */
const pageSizeOf = ({ apiVersion }: Collection): string => (apiVersion === 'v1' ? '500' : '100');

const listMetadata = message({ 2: ['resourceVersion', text], 3: ['continue', text] });

/** Lists in pages, and keeps only what `keep` makes of each object, so that the raw list is never in memory at once. */
export async function listAll<T>(
  client: HttpsClient,
  collection: Collection,
  keep: (raw: RawObject) => T | undefined,
  { query, signal }: ListOptions = {},
): Promise<{ items: T[]; resourceVersion: string }> {
  const headers = collection.resource === 'pods' ? { Accept: `${PROTOBUF}, application/json` } : undefined;
  // One page is received while the one before it is read.
  const buffers = [new ReplyBuffer(), new ReplyBuffer()];
  const fetchPage = (token: string | undefined): Promise<Buffer> => {
    const request = {
      path: pathOf(collection),
      query: { ...query, limit: pageSizeOf(collection), continue: token },
      headers,
      signal,
    };
    return client.bytes(request, buffers.reverse()[0]);
  };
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
