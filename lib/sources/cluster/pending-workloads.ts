// Kueue's visibility API. It is an aggregated API with no watch, and v1beta1 and v1beta2 answer alike.
import * as z from 'zod';
import type { Pending } from '@/lib/model/capacity/line';
import type { HttpsClient } from './https-client';
import { pathOf, type Collection } from './paths';

const MAX_WORKLOADS = 5000;

const summary = z.object({
  items: z
    .array(z.object({ metadata: z.object({ namespace: z.string(), name: z.string() }), positionInClusterQueue: z.int().min(0) }))
    .nullish(),
});

/** Of a ClusterQueue or a LocalQueue. Either way, the positions are those in the ClusterQueue. */
export async function readPending(client: HttpsClient, queues: Collection, name: string, signal: AbortSignal): Promise<Pending> {
  const reply = await client.json({
    path: pathOf(queues, name, 'pendingworkloads'),
    query: { limit: String(MAX_WORKLOADS) },
    signal,
  });
  return (summary.parse(reply).items ?? []).map(({ metadata, positionInClusterQueue: position }) => ({ ...metadata, position }));
}
