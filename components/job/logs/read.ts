import { LOG_LIMITS, type LogMessage, type LogRun } from '@/lib/api/logs';
import { apiFetch } from '@/lib/browser/api';

/** The messages of one reply, a batch for each chunk. A heartbeat gives an empty batch. */
export async function* readLog(url: string, signal: AbortSignal): AsyncGenerator<LogMessage[]> {
  const reader = (await apiFetch(url, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    const lines = (rest + value).split('\n');
    rest = lines.pop() ?? '';
    yield lines.filter(Boolean).map((line) => JSON.parse(line) as LogMessage);
  }
}

const PREVIOUS_TIMEOUT_MS = 10_000;

/** The end of the run before this one, from the route that `url` follows. It gives what it has if the read fails. */
export async function readPrevious(url: string, { pod, container }: LogRun, signal: AbortSignal): Promise<LogMessage[]> {
  const query = new URLSearchParams({
    pod,
    ...(container && { container }),
    previous: 'true',
    runs: 'true',
    tail: String(LOG_LIMITS.defaultTail),
  });
  const orphans = new URLSearchParams(url.split('?')[1]).get('orphans');
  if (orphans) query.set('orphans', orphans);
  const messages: LogMessage[] = [];
  try {
    const either = AbortSignal.any([signal, AbortSignal.timeout(PREVIOUS_TIMEOUT_MS)]);
    for await (const batch of readLog(`${url.split('?')[0]}?${query}`, either)) messages.push(...batch);
  } catch {
    // The buffer marks the gap.
  }
  return messages;
}
