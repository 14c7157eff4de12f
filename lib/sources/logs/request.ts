// The one request for a log, and what its failures mean.
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { HttpsClient } from '../cluster/https-client';
import { pathOf } from '../cluster/paths';
import type { LogName, LogOptions } from './log-source';

const IDLE_MS = 120_000;
/** How the API server reports that its own request to a kubelet failed. */
const KUBELET_UNREACHABLE = /Get "(?=[^"]*\/containerLogs\/)[^"]*": (.+)/;
/** A kubelet sends one of these in place of the log, with status 200. */
const KUBELET_ERROR =
  /^(?:unable to retrieve container logs|failed to (?:try resolving symlinks|open log file|get parse function)).*\n?$/;

export const isKubeletError = (log: string): boolean => KUBELET_ERROR.test(log);

export function nodeUnreachable(pod: string, cause: string): TrainwatchError {
  const message = `The API server cannot reach the node of ${pod}, which may be down (${cause}).`;
  return new TrainwatchError('node-unreachable', message, 504);
}

/** A program may print the same words, so they count only if nothing follows them. */
async function* unlessKubeletError(body: AsyncIterable<Buffer>, pod: string): AsyncGenerator<Buffer> {
  let isFirst = true;
  let held: Buffer | undefined;
  for await (const chunk of body) {
    if (held) yield held;
    held = isFirst && isKubeletError(chunk.toString()) ? chunk : undefined;
    isFirst = false;
    if (!held) yield chunk;
  }
  if (held) throw new TrainwatchError('no-log', `The node of ${pod} no longer has this log (${held.toString().trim()}).`, 404);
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
    return unlessKubeletError(body, pod);
  } catch (error) {
    const cause = KUBELET_UNREACHABLE.exec(messageOf(error))?.[1];
    throw cause === undefined ? error : nodeUnreachable(pod, cause);
  }
}
