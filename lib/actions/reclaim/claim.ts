// Replicas share no state. Each creates an Event of the same name before it acts, and the API server lets only one succeed.
import { ACTIONS } from '@/lib/api/actions';
import { unless } from '@/lib/sources/cluster/errors';
import type { KubeObject } from '@/lib/model/objects/types';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { postEvent } from '../events';
import type { Intent } from './select';

const REASON = 'TrainwatchAutomaticCleanUp';

export const claimName = (uid: string, { action, override }: Intent): string =>
  `trainwatch-${ACTIONS[action].slug}${override ? '-kept' : ''}-${uid}`;

/** False if another replica has the claim. It lasts as long as Events do, by default an hour. */
export async function claim(client: HttpsClient, job: KubeObject, intent: Intent): Promise<boolean> {
  const { apiVersion, kind, namespace, name, uid } = job;
  const event = {
    metadata: { name: claimName(uid, intent) },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    reason: REASON,
    message: `Automatic clean-up is about to run ${ACTIONS[intent.action].label}, for ${intent.finding}.`,
  };
  return (await postEvent(client, event).catch(unless(409))) !== undefined;
}
