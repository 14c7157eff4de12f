import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { FirstFailure, JobDetail } from '@/lib/api/jobs';
import { plural } from '@/lib/browser/format';
import { Button } from '../../ui/Button';
import { Icon } from '../../ui/Icon';
import { RelativeTime } from '../../ui/RelativeTime';
import { useLogAccess } from '../logs/access';
import { LogBuffer, type LogEntry } from '../logs/buffer';
import { LogText } from '../logs/LogText';
import { readLog } from '../logs/read';
import { logUrl } from '../logs/urls';
import { describeExit } from '../pods';
import { showPod } from '../tabs';
import { Fact, Facts } from './FindingCard';

const LAST_LINES = 8;

async function readLastLines(url: string, signal: AbortSignal): Promise<LogEntry[]> {
  const buffer = new LogBuffer();
  for await (const messages of readLog(url, signal)) messages.forEach((message) => buffer.take(message));
  const { entries, problems } = buffer.snapshot();
  // The lines before a break are not the last ones.
  if (problems[0]) throw new Error(problems[0].message);
  return entries.slice(-LAST_LINES);
}

function LastLines({ job, failure: { pod, container, log, at } }: { job: JobDetail; failure: FirstFailure }): ReactNode {
  const url = logUrl(job, { pod, container, previous: log === 'previous', tail: LAST_LINES });
  const { data, error, refetch } = useQuery({
    queryKey: ['last-lines', url, at],
    queryFn: ({ signal }) => readLastLines(url, signal),
    retry: false,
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
      className="rounded-md border bg-subtle px-2 py-1.5 font-mono text-xs leading-4.5"
    >
      {data.map((entry) => (
        <div key={entry.id} className="line-clamp-3 min-h-4.5 whitespace-pre-wrap">
          <LogText entry={entry} />
        </div>
      ))}
    </div>
  );
}

const NO_LOG = {
  allowed: 'The pod is gone, and its log with it. Only an Event tells of this failure.',
  snapshot: 'A snapshot holds no logs.',
  hidden: 'Reading it takes the right to get pods/log.',
};

export function FirstFailureCard({ job, failure }: { job: JobDetail; failure: FirstFailure }): ReactNode {
  const { pod, at, node, container, exitCode, meaning, terminationMessage, log, followers } = failure;
  const access = useLogAccess(job);
  const readable = access === 'allowed' && log !== 'gone';
  return (
    <article aria-label="What failed first" className="rounded-md border">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1.5 rounded-t-[5px] border-b bg-subtle px-3 py-1.5">
        <h3 className="flex min-h-6 items-center gap-2 font-semibold wrap-anywhere">
          <Icon name="cross" className="text-danger" />
          {pod} failed first
        </h3>
        {readable && (
          <Button size="sm" onClick={() => showPod('logs', pod, { container, previous: log === 'previous' })}>
            Open the full log
            <Icon name="chevronRight" />
          </Button>
        )}
      </div>
      <Facts>
        <Fact name="Cause">
          <span className="font-medium">{describeExit(exitCode, meaning)}</span>
        </Fact>
        {(node || container) && (
          <Fact name="Where">{[node && `node ${node}`, container && `container ${container}`].filter(Boolean).join(', ')}</Fact>
        )}
        {(at || followers > 0) && (
          <Fact name="When">
            <RelativeTime time={at} ago />
            {followers > 0 && `${at ? '; ' : ''}${plural(followers, 'other replica')} failed then or later`}
          </Fact>
        )}
        {terminationMessage && (
          <Fact name="Message">
            <span className="font-mono text-xs whitespace-pre-wrap">{terminationMessage}</span>
          </Fact>
        )}
        <Fact name="Log">
          {readable ? (
            <LastLines job={job} failure={failure} />
          ) : (
            <span className="text-muted">{NO_LOG[log === 'gone' ? 'allowed' : access]}</span>
          )}
        </Fact>
      </Facts>
    </article>
  );
}
