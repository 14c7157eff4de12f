import type { CoreV1Event } from '@kubernetes/client-node';
import { EVENTS } from '@/lib/model/objects/resources';
import { iso } from '@/lib/model/time';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { pathOf } from '@/lib/sources/cluster/paths';

/** Creates an Event of Trainwatch's, in the namespace of the object that it is about. */
export function postEvent(client: HttpsClient, event: CoreV1Event, idleMs?: number): Promise<unknown> {
  const now = iso(client.clock.now());
  const body = {
    type: 'Normal',
    ...event,
    source: { component: 'trainwatch' },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  };
  const path = pathOf({ apiVersion: 'v1', resource: EVENTS.resource, namespace: event.involvedObject.namespace });
  return client.json({ method: 'POST', path, body, idleMs });
}
