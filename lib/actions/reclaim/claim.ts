// Replicas share no state. Each creates an Event of the same name before it acts, and the API server lets only one succeed.
import type { CoreV1Event } from '@kubernetes/client-node';
import { ACTIONS } from '@/lib/api/actions';
import type { AsJson, KubeClient } from '@/lib/sources/cluster/client';
import { unless } from '@/lib/sources/cluster/errors';
import { pathOf } from '@/lib/sources/cluster/paths';
import { EVENTS } from '@/lib/model/objects/resources';
import type { KubeObject } from '@/lib/model/objects/types';
import { iso } from '@/lib/model/time';
import type { Intent } from './select';

const REASON = 'TrainwatchAutomaticCleanUp';

export const claimName = (uid: string, { action, override }: Intent): string =>
  `trainwatch-${ACTIONS[action].slug}${override ? '-kept' : ''}-${uid}`;

/** False if another replica has the claim. It lasts as long as Events do, by default an hour. */
export async function claim(client: KubeClient, job: KubeObject, intent: Intent): Promise<boolean> {
  const { apiVersion, kind, namespace, name, uid } = job;
  const now = iso(client.clock.now());
  const body = {
    metadata: { name: claimName(uid, intent) },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type: 'Normal',
    reason: REASON,
    message: `Automatic clean-up is about to run ${ACTIONS[intent.action].label}, for ${intent.finding}.`,
    source: { component: 'trainwatch' },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  } satisfies AsJson<CoreV1Event>;
  const path = pathOf({ apiVersion: 'v1', resource: EVENTS.resource, namespace });
  return (await client.json({ method: 'POST', path, body }).catch(unless(409))) !== undefined;
}
