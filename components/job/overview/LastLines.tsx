import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { LogBuffer, type LogEntry } from '../logs/buffer';
import { LogText } from '../logs/LogText';
import { readLog } from '../logs/read';
import { type LogOptions, logUrl } from '../logs/urls';

const LAST_LINES = 8;

async function readLastLines(url: string, signal: AbortSignal): Promise<LogEntry[]> {
  const buffer = new LogBuffer();
  for await (const messages of readLog(url, signal)) messages.forEach((message) => buffer.take(message));
  const { entries, problems } = buffer.snapshot();
  // The lines before a break are not the last ones.
  if (problems[0]) throw new Error(problems[0].message);
  return entries.slice(-LAST_LINES);
}

/** They are read again when `revision` changes. */
export function LastLines({ job, log, revision }: { job: JobDetail; log: LogOptions; revision: string }): ReactNode {
  const url = logUrl(job, { ...log, tail: LAST_LINES });
  const { data, error, refetch } = useQuery({
    queryKey: ['last-lines', url, revision],
    queryFn: ({ signal }) => readLastLines(url, signal),
    staleTime: Infinity,
    gcTime: 0,
  });
  if (error) {
    return (
      <span className="text-muted">
        The log could not be read. {error.message}{' '}
        <button type="button" className="link" onClick={() => refetch()}>
          Try again
        </button>
      </span>
    );
  }
  if (!data) return <span className="text-muted">Reading the log…</span>;
  if (data.length === 0) return <span className="text-muted">The log is empty.</span>;
  return (
    <div
      role="group"
      aria-label="Last log lines"
      className="w-full rounded-md border bg-subtle px-2 py-1.5 font-mono text-xs leading-4.5"
    >
      {data.map((entry) => (
        <div key={entry.id} className="line-clamp-3 min-h-4.5 whitespace-pre-wrap">
          <LogText entry={entry} />
        </div>
      ))}
    </div>
  );
}
