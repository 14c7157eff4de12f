// The three requests that keep a collection current.
import type { KubernetesObject, V1Status, V1WatchEvent } from '@kubernetes/client-node';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClock } from './clock';
import type { HttpsClient } from './https-client';
import { listAll, type RawObject } from './list';
import { pathOf, type Collection } from './paths';

/** How long after a watch should have ended its connection counts as dead. */
export const SLACK_MS = 5000;
/** After each read, events gather for this long. Many at once cost far less than each by itself. */
const GATHER_MS = 50;
/** The connection is read meanwhile, so that the pause does not slow the server down. */
const MAX_GATHERED_BYTES = 16 * 1024 * 1024;

export interface WatchEvent extends V1WatchEvent {
  object: RawObject & (KubernetesObject & Pick<V1Status, 'code' | 'message'>);
}

export interface CollectionReader {
  readonly collection: Collection;
  readonly clock: Pick<ClusterClock, 'now' | 'latestPossible'>;
  list<T>(keep: (raw: RawObject) => T | undefined, signal: AbortSignal): Promise<{ items: T[]; resourceVersion: string }>;
  /** Gives the whole events of each piece that arrives, until the server ends the watch. */
  watch(resourceVersion: string | undefined, seconds: number, signal: AbortSignal): AsyncIterable<WatchEvent[]>;
  presentVersion(signal: AbortSignal, idleMs?: number): Promise<string | undefined>;
  failure: HttpsClient['failure'];
}

export function collectionReader(client: HttpsClient, collection: Collection): CollectionReader {
  return {
    collection,
    clock: client.clock,
    list: (keep, signal) => listAll(client, collection, keep, { signal }),
    async *watch(resourceVersion, seconds, signal) {
      const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds: String(seconds) };
      const response = await client.stream({ path: pathOf(collection), query, signal, idleMs: seconds * 1000 + SLACK_MS });
      // `pipeline` would build an error with a stack at each end, and watches end all the time.
      const buffered = new PassThrough({ highWaterMark: MAX_GATHERED_BYTES, encoding: 'utf8' });
      response.on('error', (error) => buffered.destroy(error)).pipe(buffered);
      let rest = '';
      try {
        for await (const chunk of buffered as AsyncIterable<string>) {
          const lines = (rest + chunk).split('\n');
          rest = lines.pop() ?? '';
          yield lines.filter(Boolean).map((line) => JSON.parse(line) as WatchEvent);
          await sleep(GATHER_MS);
        }
      } finally {
        if (!response.readableEnded) response.destroy();
      }
    },
    async presentVersion(signal, idleMs) {
      const reply = await client.json({ path: pathOf(collection), query: { limit: '1' }, signal, idleMs });
      return (reply as KubernetesObject).metadata?.resourceVersion;
    },
    failure: (error) => client.failure(error),
  };
}
