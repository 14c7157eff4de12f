import { useEffect, useState } from 'react';
import { HEARTBEAT_MS } from '@/lib/api/stream';
import { whileVisible } from '@/lib/browser/visibility';
import { backoffMs } from '@/lib/util/backoff';
import { RequestError } from '@/lib/browser/api';
import { LogBuffer, type LogSnapshot } from './buffer';
import { readLog, readPrevious } from './read';

export interface LogState extends LogSnapshot {
  link: 'connecting' | 'open' | 'ended' | 'retrying' | 'refused';
  error?: unknown;
}

const RENDER_EVERY_MS = 100;
const SILENCE_MS = 6 * HEARTBEAT_MS;
const RETRIES = { firstMs: 1000, maxMs: 30_000 };

/** Reads a log into the buffer until it ends, and again whenever the link breaks. Returns the way to stop. */
function keepReading(url: string, buffer: LogBuffer, onChange: (state: LogState) => void): () => void {
  let connection = new AbortController();
  let stopped = false;
  let status: Pick<LogState, 'link' | 'error'>;
  let render: ReturnType<typeof setTimeout> | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function report(link: LogState['link'], error?: unknown): void {
    status = { link, error };
    render ??= setTimeout(() => {
      render = undefined;
      onChange({ ...buffer.snapshot(), ...status });
    }, RENDER_EVERY_MS);
  }

  function after(ms: number, action: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }

  async function connect(failures: number): Promise<void> {
    connection = new AbortController();
    let error: unknown = new Error('The connection was lost.');
    try {
      after(SILENCE_MS, () => connection.abort());
      for await (const messages of readLog(url, connection.signal)) {
        if (stopped) return;
        after(SILENCE_MS, () => connection.abort());
        for (const message of messages) {
          if (message.kind === 'run' && buffer.lacksEndBefore(message)) {
            const previous = await readPrevious(url, message, connection.signal);
            if (stopped) return;
            buffer.takePrevious(message, previous);
          }
          buffer.take(message);
        }
        if (messages.at(-1)?.kind === 'end') {
          clearTimeout(timer);
          return report('ended');
        }
        if (messages.length > 0) report('open');
        else failures = 0;
      }
    } catch (cause) {
      if (cause instanceof RequestError) error = cause;
    }
    clearTimeout(timer);
    if (stopped) return;
    if (error instanceof RequestError && error.status >= 400 && error.status < 500) return report('refused', error);
    report('retrying', error);
    after(backoffMs(failures, RETRIES), () => void connect(failures + 1));
  }

  void connect(0);
  return () => {
    stopped = true;
    clearTimeout(render);
    clearTimeout(timer);
    connection.abort();
  };
}

/**
 * One buffer for the life of the component: give it a key for each log. A change of `url` or `revision` reconnects and
 * keeps the lines.
 */
export function useLog(url: string, revision: string): LogState {
  const [buffer] = useState(() => new LogBuffer());
  const [state, setState] = useState<LogState>(() => ({ ...buffer.snapshot(), link: 'connecting' }));
  useEffect(() => whileVisible(() => keepReading(url, buffer, setState)), [url, revision, buffer]);
  return state;
}
