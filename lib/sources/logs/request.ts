// The one request for a log, and what its failures mean.
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { HttpsClient } from '../cluster/https-client';
import { pathOf } from '../cluster/paths';
import { logIsGone, untilKubeletError } from './kubelet-error';
import type { LogName, LogOptions } from './log-source';

const IDLE_MS = 120_000;
/** How the API server reports that its own request to a kubelet failed. */
const KUBELET_UNREACHABLE = /Get "(?=[^"]*\/containerLogs\/)[^"]*": (.+)/;
/** With status 400, for a container that was removed before the kubelet saw it end, as after an eviction. */
const CONTAINER_REMOVED = /^container "[^"]*" in pod "[^"]*" is terminated$/;

export function nodeUnreachable(pod: string, cause: string): TrainwatchError {
  const message = `The API server cannot reach the node of ${pod}, which may be down (${cause}).`;
  return new TrainwatchError('node-unreachable', message, 504);
}

export async function requestLog(
  client: HttpsClient,
  namespace: string,
  { pod, container, previous }: LogName,
  { follow, tail, since, timestamps, bytes }: LogOptions,
  signal: AbortSignal,
): Promise<AsyncIterable<Buffer>> {
  const query = {
    container,
    previous: previous ? 'true' : undefined,
    follow: follow ? 'true' : undefined,
    timestamps: timestamps ? 'true' : undefined,
    tailLines: tail?.toString(),
    limitBytes: bytes?.toString(),
    sinceTime: since,
  };
  const path = pathOf({ apiVersion: 'v1', resource: 'pods', namespace }, pod, 'log');
  try {
    const body = await client.stream({ path, query, signal, idleMs: follow ? 0 : IDLE_MS });
    // The reader sees the error when it gets to this stream; until then it must not go unhandled.
    body.on('error', () => {});
    return untilKubeletError(body, pod);
  } catch (error) {
    if (CONTAINER_REMOVED.test(messageOf(error))) throw logIsGone(pod, messageOf(error));
    const cause = KUBELET_UNREACHABLE.exec(messageOf(error))?.[1];
    throw cause === undefined ? error : nodeUnreachable(pod, cause);
  }
}
