import type { IncomingMessage } from 'node:http';
import type { KubeClient } from '../cluster/client';
import { TrainwatchError } from '../errors';

/** The API server would wait far longer for the kubelet of a lost node. */
const OPEN_TIMEOUT_MS = 15_000;
const IDLE_MS = 120_000;

export interface LogTarget {
  pod: string;
  container?: string;
  previous: boolean;
}

export type OpenLog = (
  target: LogTarget,
  options: { follow?: boolean; tail?: number; timestamps: boolean },
) => Promise<IncomingMessage>;

export function logOpener(client: KubeClient, namespace: string, signal: AbortSignal): OpenLog {
  // One listener serves every stream of the request, however many pods a download walks through.
  const open = new Set<AbortController>();
  signal.addEventListener('abort', () => open.forEach((connection) => connection.abort()), { once: true });

  return async ({ pod, container, previous }, { follow, tail, timestamps }) => {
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
      if (signal.aborted || !connection.signal.aborted) throw error;
      const message = `The node of ${pod} gave no answer in ${OPEN_TIMEOUT_MS / 1000} s. It may be down.`;
      throw new TrainwatchError('log-timeout', message, 504);
    } finally {
      clearTimeout(timer);
    }
  };
}
