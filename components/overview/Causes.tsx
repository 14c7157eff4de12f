import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { Command } from '@/components/ui/Command';
import { CopyButton } from '@/components/ui/CopyButton';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { SHORT_SCREEN, useMediaQuery } from '@/components/ui/useMediaQuery';
import { ClusterContext } from '@/lib/browser/clock';
import { replaceFilters, toggleFilter } from '@/lib/browser/filters';
import { viewParam } from '@/lib/browser/view';
import { formatCount } from '@/lib/util/format';
import type { Cause } from '@/lib/judge/triage/cause';
import { stillRunningFilter } from '@/lib/judge/triage/filters';

const LINE = 'flex min-h-8.5 items-center gap-2 pr-3 pl-4';

/** `3`, or `1 of 3` where the others are in other namespaces. */
const share = (here: number, elsewhere = 0): string =>
  `${elsewhere > 0 ? `${formatCount(here)} of ` : ''}${formatCount(here + elsewhere)}`;

function CauseLine({ cause, chosen, children }: { cause: Cause; chosen: string | undefined; children: ReactNode }): ReactNode {
  const { id, headline, advice, command, jobs, stillRunning = [], elsewhere } = cause;
  const running = stillRunningFilter(cause);
  const isOpen = chosen === id || chosen === running;
  function toggle(filter: string): void {
    if (filter === chosen) return toggleFilter('cause', filter);
    // Any other filter would hide some of the jobs that the button promises.
    replaceFilters({ cause: filter, cluster: viewParam('cluster'), namespace: viewParam('namespace') });
  }
  return (
    <li className={cx(LINE, 'flex-wrap gap-y-0.5', isOpen && 'py-1', cause.stale && 'bg-subtle grayscale')}>
      <div className={cx('flex min-w-30 flex-1 items-center gap-2', isOpen && '@max-xl:basis-full')}>
        <Icon name="alert" className="text-warn" />
        <p
          title={`${headline}. ${advice}`}
          className={cx('min-w-0 @max-xl:leading-4', !isOpen && '@max-xl:line-clamp-2 @xl:truncate')}
        >
          <b className="font-semibold">{headline}.</b>{' '}
          <span className={cx(!isOpen && '@max-xl:hidden')}>
            {advice} The first was{' '}
            <ClusterContext value={cause.cluster}>
              <RelativeTime time={cause.since} ago />
            </ClusterContext>
            .
          </span>{' '}
          {isOpen && command && <Command text={command} className="select-all" />}
        </p>
      </div>
      <div className="ml-auto flex shrink-0 gap-2 @max-xl:gap-1">
        {children}
        {command && (
          <CopyButton
            text={command}
            label="Copy cordon command"
            hint={command}
            variant="ghost"
            className="@max-3xl:gap-0 @max-3xl:px-1 @max-3xl:text-[0px]"
          />
        )}
        {(stillRunning.length > 0 || chosen === running) && (
          <Button
            size="sm"
            aria-pressed={chosen === running}
            onClick={() => toggle(running)}
            // A narrow list has room for the headline and one button, until the cause is opened.
            className={cx(!isOpen && jobs.length > 0 && '@max-md:hidden')}
          >
            {share(stillRunning.length, elsewhere?.stillRunning)} still {stillRunning.length === 1 ? 'runs' : 'run'}{' '}
            <span className="@max-xl:sr-only">there</span>
          </Button>
        )}
        {(jobs.length > 0 || chosen === id) && (
          <Button size="sm" aria-pressed={chosen === id} onClick={() => toggle(id)}>
            Show {share(jobs.length, elsewhere?.jobs)} {jobs.length + (elsewhere?.jobs ?? 0) === 1 ? 'job' : 'jobs'}
          </Button>
        )}
      </div>
    </li>
  );
}

interface Props {
  causes: Cause[];
  chosen: string | undefined;
  /** A line that came or went would shift every row of the list. */
  keepHeight: boolean;
}

export function Causes({ causes, chosen, keepHeight }: Props): ReactNode {
  const [expanded, setExpanded] = useState(false);
  const shownAtFirst = useMediaQuery(SHORT_SCREEN) ? 1 : 2;
  const wanted = expanded ? causes.length : Math.min(causes.length, shownAtFirst);
  const [lines, setLines] = useState(wanted);
  if (lines !== wanted && !keepHeight) setLines(wanted);
  if (lines === 0) return null;
  const shown = causes.slice(0, lines);
  function expand(): void {
    setExpanded(true);
    setLines(causes.length);
  }
  return (
    <ul
      aria-label="Common causes"
      className="max-h-44 short:max-h-20 shrink-0 divide-y divide-warn/20 overflow-y-auto border-b border-warn/30 bg-warn-soft"
    >
      {shown.map((cause, index) => (
        <CauseLine key={cause.id} cause={cause} chosen={chosen}>
          {index === shown.length - 1 && shown.length < causes.length && (
            <Button size="sm" variant="ghost" onClick={expand}>
              {causes.length - shown.length} more
            </Button>
          )}
        </CauseLine>
      ))}
      {Array.from({ length: lines - shown.length }, (_, index) => (
        <li key={index} className={`${LINE} bg-subtle text-muted`}>
          <Icon name="minus" />
          This cause no longer applies.
        </li>
      ))}
    </ul>
  );
}
