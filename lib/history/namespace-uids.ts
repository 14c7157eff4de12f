// A namespace's name can be used again by other people. Its uid says whose a record is.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { isStatus } from '@/lib/sources/cluster/errors';
import { pathOf } from '@/lib/sources/cluster/paths';
import { fields, text } from '@/lib/model/objects/loose';
import { MINUTE, SECOND } from '@/lib/model/time';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';

/** Deleting a namespace takes longer than this. */
const FRESH_MS = 2 * SECOND;
/** Each refusal is an entry in the cluster's audit log. */
const REFUSED_MS = 5 * MINUTE;
const TIMEOUT_MS = 3 * SECOND;
const READS_AT_ONCE = 4;

/** Undefined if the namespace is gone, or cannot be read. Never rejects. */
export type NamespaceUids = (namespace: string) => Promise<string | undefined>;

export function namespaceUids(client: HttpsClient): NamespaceUids {
  const answers = new LRUCache<string, Promise<string | undefined>>({ max: 10_000, ttl: FRESH_MS });
  const limit = pLimit(READS_AT_ONCE);
  async function read(namespace: string): Promise<string | undefined> {
    try {
      const path = pathOf({ apiVersion: 'v1', resource: 'namespaces' }, namespace);
      return text(fields(fields(await client.json({ path, idleMs: TIMEOUT_MS })).metadata).uid);
    } catch (error) {
      if (isStatus(error, 403)) answers.set(namespace, Promise.resolve(undefined), { ttl: REFUSED_MS });
      return undefined;
    }
  }
  return (namespace) => {
    const known = answers.get(namespace);
    if (known) return known;
    const answer = limit(read, namespace);
    answers.set(namespace, answer);
    return answer;
  };
}
