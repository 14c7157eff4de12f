import { createParser } from 'eventsource-parser';
import { HEARTBEAT_MS, type JobStreamEvents, type StreamEvents } from '@/lib/api/stream';
import { backoffMs } from '@/lib/util/backoff';
import { messageOf } from '@/lib/util/errors';
import { apiFetch, httpStatusOf, RequestError } from './api';
import { now } from './clock';
import { Lateness } from './lateness';

/** The state of the link from the browser to the server. `Sync` is that from the server to the cluster. */
export type Link =
  | { state: 'connecting' | 'signed-out' }
  /** `lateSince`: events come late, and this is when the data was last known to be current. */
  | { state: 'open'; lateSince?: string }
  /** `since`: when the server was last heard, if ever. */
  | { state: 'lost'; problem: string; since?: string }
  | { state: 'forbidden'; problem: string };

type AllEvents = StreamEvents & JobStreamEvents;
export type StreamEvent = { [Name in keyof AllEvents]: { name: Name; data: AllEvents[Name] } }[keyof AllEvents];

interface StreamClient {
  /** Connects now, in place of any open stream. The link stays as it is until that succeeds or fails. */
  open(): void;
  /** Disconnects, and does not retry until `open` is called. */
  close(): void;
}

const SILENCE_LIMIT_MS = 3 * HEARTBEAT_MS;
/** A new stream leaves the backlog behind. It costs a whole list, so a busy server is not asked for one sooner. */
const LATENESS_LIMIT_MS = 60_000;
const RETRY = { firstMs: 500, maxMs: 8000 };

/** EventSource is not used, because it hides the status code: an ended login would look like a broken network. */
async function readStream(
  url: string,
  signal: AbortSignal,
  onBytes: () => void,
  onEvent: (event: StreamEvent) => void,
): Promise<void> {
  const response = await apiFetch(url, { signal, headers: { Accept: 'text/event-stream' } });
  if (!response.body || !response.headers.get('Content-Type')?.startsWith('text/event-stream')) {
    throw new RequestError(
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

export function createStreamClient(
  url: string,
  onEvent: (event: StreamEvent) => void,
  onLink: (link: Link) => void,
): StreamClient {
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
    const status = httpStatusOf(error);
    const problem = messageOf(error);
    if (status === 401) onLink({ state: 'signed-out' });
    else if (status === 403) onLink({ state: 'forbidden', problem });
    else onLink({ state: 'lost', problem, since: heardAt === undefined ? undefined : new Date(heardAt).toISOString() });
    // Also when signed out: a login in another tab brings this one back.
    retry = setTimeout(open, backoffMs(failures++, RETRY));
  }

  function restartWatchdog(): void {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => fail(new Error('The Trainwatch server has stopped answering.')), SILENCE_LIMIT_MS);
  }

  function open(): void {
    current?.abort();
    clearTimeout(retry);
    // The watchdog is not reset here, or frequent reconnects would hide a silent server.
    if (watchdog === undefined) restartWatchdog();
    const { signal } = (current = new AbortController());
    let hasJobs = false;
    let lateness: Lateness | undefined;
    let wasLate = false;
    readStream(url, signal, restartWatchdog, (event) => {
      if (signal.aborted) return;
      lateness ??= new Lateness();
      if (event.name === 'heartbeat') {
        failures = 0;
        lateness.noteHeartbeat(event.data.openMs);
      }
      const ageMs = lateness.ageMs();
      const isLate = ageMs !== undefined;
      // A late heartbeat would put the page's clock back, and old data would seem new.
      if (event.name !== 'heartbeat' || !isLate) onEvent(event);
      const isWhole = event.name === 'jobs' || event.name === 'detail';
      hasJobs ||= isWhole;
      if (!hasJobs) return;
      heardAt = now() - (ageMs ?? 0);
      if (isWhole || isLate !== wasLate || (isLate && event.name === 'heartbeat'))
        onLink({ state: 'open', ...(isLate && { lateSince: new Date(heardAt).toISOString() }) });
      wasLate = isLate;
      if (isLate && ageMs > LATENESS_LIMIT_MS) fail(new Error('Changes reach this page over a minute late.'));
    }).then(
      () => signal.aborted || fail(new Error('The Trainwatch server closed the connection.')),
      (error: unknown) =>
        signal.aborted ||
        fail(error instanceof RequestError ? error : new Error('The connection to the Trainwatch server broke.')),
    );
  }

  return { open, close };
}
