import type { KubeClient } from '../cluster/client';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { OpenLog } from './log-source';

/** The API server would wait far longer for the kubelet of a lost node. */
const OPEN_TIMEOUT_MS = 15_000;
const IDLE_MS = 120_000;
/** How the API server reports that its own request to a kubelet failed. */
const KUBELET_FAILURE = /Get "[^"]*\/containerLogs\/[^"]*": (.+)/;

export function logOpener(client: KubeClient, namespace: string, signal: AbortSignal): OpenLog {
  // One listener serves every stream of the request, however many pods a download walks through.
  const open = new Set<AbortController>();
  signal.addEventListener('abort', () => open.forEach((connection) => connection.abort()), { once: true });

  return async ({ pod, container, previous }, { follow, tail, since, timestamps }) => {
    signal.throwIfAborted();
    const connection = new AbortController();
    open.add(connection);
    const timer = setTimeout(() => connection.abort(), OPEN_TIMEOUT_MS);
    try {
      const body = await client.stream({
        path: `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}/log`,
        query: {
          container,
          previous: previous ? 'true' : undefined,
          follow: follow ? 'true' : undefined,
          timestamps: timestamps ? 'true' : undefined,
          tailLines: tail?.toString(),
          sinceTime: since,
        },
        signal: connection.signal,
        idleMs: follow ? 0 : IDLE_MS,
      });
      // The reader sees the error when it gets to this stream; until then it must not go unhandled.
      body.on('error', () => {});
      body.once('close', () => open.delete(connection));
      return body;
    } catch (error) {
      open.delete(connection);
      const cause = connection.signal.aborted
        ? `no answer in ${OPEN_TIMEOUT_MS / 1000} s`
        : KUBELET_FAILURE.exec(messageOf(error))?.[1];
      if (signal.aborted || cause === undefined) throw error;
      throw new TrainwatchError(
        'node-unreachable',
        `The API server cannot reach the node of ${pod}, which may be down (${cause}).`,
        504,
      );
    } finally {
      clearTimeout(timer);
    }
  };
}
