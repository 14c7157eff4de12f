import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { httpStatusOf, isMissing } from '@/lib/browser/api';
import { messageOf } from '@/lib/util/errors';
import { formatCount, plural } from '@/lib/util/format';
import { useViewParam } from '@/lib/browser/view';
import { Button, buttonClass } from '../../ui/Button';
import { cx } from '../../ui/cx';
import { Icon, type IconName } from '../../ui/Icon';
import { Empty, ErrorState, Loading } from '../../ui/states';
import { shortName } from '../pods';
import { SearchField } from '../SearchField';
import type { LogSnapshot } from './buffer';
import { DownloadLink } from './DownloadLink';
import { LogLines } from './LogLines';
import { entryAt, type Place } from './place';
import { searchPattern } from './search';
import { Toggle } from './Toggle';
import { type LogState, useLog } from './useLog';
import { useSearchText } from './useSearchText';

const MOST_PROBLEMS_SHOWN = 2;
const LONGEST_POD_LABEL = 24;
const REOPEN_MS = 3000;

interface Props {
  jobName: string;
  url: string;
  downloadUrl?: string;
  revision: string;
  merged: boolean;
  follow: boolean;
  /** A container whose log this is still runs. */
  running: boolean;
  tail: number;
  /** The line to start at, in place of the end. */
  place?: Place;
}

type Status = [icon: IconName, tone: string, words: string];

const READING: Status = ['spinner', 'text-muted', 'Reading…'];

function linkStatus({ link, error, problems }: LogState, follow: boolean): Status {
  if (link === 'retrying') return ['unplugged', 'text-warn', `Reconnecting. ${messageOf(error)}`];
  if (link === 'refused') return ['alert', 'text-warn', `Stopped. ${messageOf(error)}`];
  if (link === 'ended' && problems.length > 0) return ['alert', 'text-warn', 'Incomplete'];
  if (link === 'ended') return ['pause', 'text-muted', follow ? 'The log has ended' : 'Not following'];
  if (link !== 'open' || !follow) return READING;
  return problems.length > 0
    ? ['unplugged', 'text-warn', `Reconnecting to ${plural(problems.length, 'pod')}`]
    : ['dot', 'text-ok', 'Following'];
}

function omissions({ leftOut, problems, dropped }: LogSnapshot, jobName: string): string[] {
  return [
    ...leftOut,
    ...problems.slice(0, MOST_PROBLEMS_SHOWN).map(({ pod, message }) => `${shortName(pod, jobName)}: ${message}`),
    problems.length > MOST_PROBLEMS_SHOWN && `${plural(problems.length - MOST_PROBLEMS_SHOWN, 'more log')} could not be read.`,
    dropped > 0 && `The oldest ${plural(dropped, 'line')} no longer fit here. The download has those that the node still serves.`,
  ].filter((sentence) => sentence !== false);
}

/** The kubelet answers 400 for a container that has not started. */
const saysNoLog = (error: unknown): boolean => isMissing(error) || httpStatusOf(error) === 400;

function NoLines({ log: { link, error, problems }, onRetry }: { log: LogState; onRetry(): void }): ReactNode {
  if (saysNoLog(error)) return <Empty title="No log">{messageOf(error)}</Empty>;
  if (error) return <ErrorState title="The log could not be read" error={error} onRetry={onRetry} />;
  if (link === 'ended' && problems.length > 0) return <Empty title="No line could be read" />;
  if (link === 'connecting') return <Loading>Reading the log…</Loading>;
  return (
    <Empty title={link === 'ended' ? 'No lines' : 'No lines yet'}>A log is also empty just after its node has rotated it.</Empty>
  );
}

export function LogViewer({ jobName, url, downloadUrl, revision, merged, follow, running, tail, place }: Props): ReactNode {
  const [attempt, setAttempt] = useState(0);
  const log = useLog(url, `${revision} ${attempt}`);
  // A kubelet or a proxy may end a followed log cleanly while its container writes on.
  useEffect(() => {
    if (!follow || !running || log.link !== 'ended') return;
    const timer = setTimeout(() => setAttempt((count) => count + 1), REOPEN_MS);
    return () => clearTimeout(timer);
  }, [follow, running, log]);
  // An answer may take many seconds, and until then the old failure would make the click look lost.
  const [retried, setRetried] = useState<LogState>();
  const isRetrying = retried === log;
  const wrap = useViewParam('logWrap') !== 'false';
  const times = useViewParam('logTimes') === 'true';
  const [search, setSearch] = useSearchText();
  const matchesOnly = useViewParam('logFilter') === 'true' && search !== '';
  const [current, setCurrent] = useState<number>();
  // While the reader is away from the end, the lines stand still: nothing moves, and none is dropped from under them.
  const [held, setHeld] = useState<LogSnapshot>();
  const { entries, total } = held ?? log;
  const [found, setFound] = useState<number>();
  const isSeeking = place !== undefined && found === undefined && (follow || log.link === 'ended');
  const sought = isSeeking ? entryAt(log.entries, place) : undefined;
  if (sought) {
    setFound(sought.id);
    setHeld(log);
  }
  const isPlaceLost = isSeeking && !sought && log.link === 'ended';

  const pattern = useMemo(() => searchPattern(search), [search]);
  const matches = useMemo(
    () => (pattern ? entries.filter(({ text, remark }) => !remark && text.search(pattern) >= 0) : []),
    [entries, pattern],
  );
  const nameLength = useMemo(
    () =>
      [...new Set(entries.map(({ pod }) => pod))].reduce((longest, pod) => Math.max(longest, shortName(pod, jobName).length), 0),
    [entries, jobName],
  );
  const position = matches.findIndex(({ id }) => id === current);
  const isForbidden = [401, 403].includes(httpStatusOf(log.error));
  const [icon, tone, status] = isRetrying ? READING : linkStatus(log, follow);
  const canRetry = log.problems.length > 0 || log.error !== undefined;

  function retry(): void {
    setRetried(log);
    setAttempt(attempt + 1);
  }

  function step(by: 1 | -1): void {
    const match = matches.at(position < 0 ? Math.min(by, 0) : (position + by) % matches.length);
    if (!match) return;
    setHeld(held ?? log);
    setCurrent(match.id);
  }

  function pin(pinned: boolean): void {
    setHeld(pinned ? undefined : log);
    if (pinned && position < 0) setCurrent(undefined);
  }

  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1 border-b px-4 pb-2">
        <div className={`flex flex-1 items-center gap-1 ${search ? 'min-w-72' : 'min-w-32'}`}>
          <SearchField
            aria-label="Search the log"
            placeholder="Search the log"
            className="w-24 max-w-60 flex-1"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
            onEnter={(backwards) => step(backwards ? -1 : 1)}
          />
          {search && (
            <>
              <Button
                variant="ghost"
                size="icon"
                aria-label="Previous match"
                title="Previous (Shift+Enter)"
                onClick={() => step(-1)}
              >
                <Icon name="chevronDown" className="rotate-180" />
              </Button>
              <Button variant="ghost" size="icon" aria-label="Next match" title="Next (Enter)" onClick={() => step(1)}>
                <Icon name="chevronDown" />
              </Button>
            </>
          )}
          <span role="status" className="text-xs whitespace-nowrap text-muted tabular-nums">
            {search && `${position < 0 ? '' : `${formatCount(position + 1)} of `}${plural(matches.length, 'match', 'matches')}`}
          </span>
        </div>
        {search && (
          <Toggle name="logFilter" checked={matchesOnly}>
            Matches only
          </Toggle>
        )}
        <Toggle name="logWrap" checked={wrap} onByDefault>
          Wrap
        </Toggle>
        <Toggle name="logTimes" checked={times} title="When each line was written, in UTC">
          Times
        </Toggle>
        {downloadUrl && !saysNoLog(log.error) && (
          <DownloadLink url={downloadUrl} className={buttonClass()}>
            <Icon name="download" />
            <span className="@max-md:sr-only">Download</span>
          </DownloadLink>
        )}
      </div>
      {entries.length === 0 || isForbidden ? (
        <div className="flex-1">{isRetrying ? <Loading>Reading the log…</Loading> : <NoLines log={log} onRetry={retry} />}</div>
      ) : (
        <LogLines
          {...{ wrap, times, pattern }}
          entries={matchesOnly ? matches : entries}
          merged={merged ? { job: jobName, nameLength: Math.min(nameLength, LONGEST_POD_LABEL) } : undefined}
          current={position < 0 ? found : current}
          pinned={!held}
          onPinnedChange={pin}
        />
      )}
      <ul aria-label="Left out" className="border-t bg-warn-soft px-4 py-1 text-xs text-warn wrap-anywhere empty:hidden">
        {isPlaceLost && <li>The linked line is not among these. It may be older, or the log may have been rotated.</li>}
        {omissions(log, jobName).map((sentence) => (
          <li key={sentence}>{sentence}</li>
        ))}
      </ul>
      {(entries.length > 0 || !log.error) && !isForbidden && (
        <div className="flex min-h-8 shrink-0 flex-wrap items-center gap-x-3 border-t px-4 py-1 text-xs text-muted">
          <span role="status" className={cx('flex items-center gap-1 wrap-anywhere', !!log.error && '@max-xl:basis-full')}>
            <Icon name={icon} className={tone} />
            {status}
          </span>
          <span className="mr-auto tabular-nums">
            {total >= tail && 'Last '}
            {plural(entries.length, 'line')}
          </span>
          {canRetry && (
            <Button size="sm" onClick={retry}>
              Try again
            </Button>
          )}
          <Button size="sm" variant={log.total > total ? 'primary' : 'ghost'} onClick={() => pin(true)}>
            <Icon name="chevronDown" />
            {log.total > total ? plural(log.total - total, 'new line') : 'To the end'}
          </Button>
        </div>
      )}
    </>
  );
}
