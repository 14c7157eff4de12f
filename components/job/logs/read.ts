import type { LogMessage } from '@/lib/api/logs';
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
