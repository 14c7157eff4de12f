import { createParser } from 'eventsource-parser';
import { HEARTBEAT_MS, type StreamEvents } from '@/lib/api/stream';
import { ApiError, apiFetch, messageOf } from './api';
import { now } from './clock';
import { takeEarlyStream } from './early-stream';

/** Between the browser and the server. Whether the server is in touch with the cluster is `Sync`. */
export type Link =
  | { state: 'connecting' | 'open' | 'signed-out' }
  /** `since`: when the server was last heard, if ever. */
  | { state: 'lost'; problem: string; since?: string }
  | { state: 'forbidden'; problem: string };

export type StreamEvent = { [Name in keyof StreamEvents]: { name: Name; data: StreamEvents[Name] } }[keyof StreamEvents];

export interface Connection {
  /** Connects now, in place of any open stream. The link stays as it is until that succeeds or fails. */
  open(): void;
  /** Gives the connection back to the browser, until `open`. */
  close(): void;
}

const SILENCE_LIMIT_MS = 3 * HEARTBEAT_MS;
const LONGEST_RETRY_MS = 8000;

/** Half of it is random, so that all viewers do not come back to a new server at once. */
export function retryDelay(failures: number, random: number): number {
  return Math.min(LONGEST_RETRY_MS, 500 * 2 ** failures) * (0.5 + random / 2);
}

/** EventSource would do, but it hides the status code: an ended login would look like a broken network. */
async function readStream(
  url: string,
  signal: AbortSignal,
  onBytes: () => void,
  onEvent: (event: StreamEvent) => void,
): Promise<void> {
  const response = await apiFetch(url, { signal, headers: { Accept: 'text/event-stream' } }, takeEarlyStream(url, signal));
  if (!response.body || !response.headers.get('Content-Type')?.startsWith('text/event-stream')) {
    throw new ApiError(
      'A proxy or gateway answered with a page of its own in place of the stream.',
      response.status,
      'bad-gateway',
    );
  }
  const parser = createParser({ onEvent: ({ event, data }) => onEvent({ name: event, data: JSON.parse(data) } as StreamEvent) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done && !signal.aborted; chunk = await reader.read()) {
    onBytes();
    parser.feed(chunk.value);
  }
}

export function createConnection(
  url: () => string,
  onEvent: (event: StreamEvent) => void,
  onLink: (link: Link) => void,
): Connection {
  let current: AbortController | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let watchdog: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;
  let heardAt: number | undefined;

  function close(): void {
    current?.abort();
    clearTimeout(retry);
    clearTimeout(watchdog);
    watchdog = undefined;
  }

  function fail(error: unknown): void {
    close();
    const status = error instanceof ApiError ? error.status : undefined;
    const problem = messageOf(error);
    if (status === 401) onLink({ state: 'signed-out' });
    else if (status === 403) onLink({ state: 'forbidden', problem });
    else onLink({ state: 'lost', problem, since: heardAt === undefined ? undefined : new Date(heardAt).toISOString() });
    // Also when signed out: a login in another tab brings this one back.
    retry = setTimeout(open, retryDelay(failures++, Math.random()));
  }

  function restartWatchdog(): void {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => fail(new Error('The Trainwatch server has stopped answering.')), SILENCE_LIMIT_MS);
  }

  function open(): void {
    current?.abort();
    clearTimeout(retry);
    // A running watchdog runs on, or reconnecting often enough would hide a silent server.
    if (watchdog === undefined) restartWatchdog();
    const { signal } = (current = new AbortController());
    let hasJobs = false;
    readStream(url(), signal, restartWatchdog, (event) => {
      onEvent(event);
      if (event.name === 'heartbeat') failures = 0;
      if (event.name === 'jobs') {
        hasJobs = true;
        onLink({ state: 'open' });
      }
      if (hasJobs) heardAt = now();
    }).then(
      () => signal.aborted || fail(new Error('The Trainwatch server closed the connection.')),
      (error: unknown) =>
        signal.aborted || fail(error instanceof ApiError ? error : new Error('The connection to the Trainwatch server broke.')),
    );
  }

  return { open, close };
}
