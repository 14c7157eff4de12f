import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { CopyButton } from '@/components/ui/CopyButton';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { SHORT_SCREEN, useMediaQuery } from '@/components/ui/useMediaQuery';
import { splitId } from '@/lib/api/paths';
import { ClusterContext } from '@/lib/browser/clock';
import { replaceFilters, toggleFilter } from '@/lib/browser/filters';
import { viewParam } from '@/lib/browser/view';
import { plural } from '@/lib/util/format';
import type { Cause } from '@/lib/judge/triage/cause';
import { stillRunningFilter } from '@/lib/judge/triage/filters';

const LINE = 'flex min-h-8.5 items-center gap-2 pr-3 pl-4';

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
  function toggle(id: string): void {
    // A cause counts every job of the namespace, so another filter would hide some of those that its button promises.
    if (id === chosen) toggleFilter('cause', id);
    else replaceFilters({ cause: id, cluster: viewParam('cluster'), namespace: viewParam('namespace') });
  }
  return (
    <ul
      aria-label="Common causes"
      className="max-h-44 short:max-h-20 shrink-0 divide-y divide-warn/20 overflow-y-auto border-b border-warn/30 bg-warn-soft"
    >
      {shown.map((cause, index) => (
        <li key={cause.id} className={cx(LINE, cause.stale && 'bg-subtle grayscale')}>
          <Icon name="alert" className="text-warn" />
          <p
            title={`${cause.headline}. ${cause.advice}`}
            className="min-w-0 flex-1 @max-xl:line-clamp-2 @max-xl:leading-4 @xl:truncate"
          >
            <b className="font-semibold">{cause.headline}.</b>{' '}
            <span className="@max-xl:hidden">
              {cause.advice} The first was{' '}
              <ClusterContext value={splitId(cause.jobs[0] ?? '').cluster}>
                <RelativeTime time={cause.since} ago />
              </ClusterContext>
              .
            </span>
          </p>
          {index === shown.length - 1 && shown.length < causes.length && (
            <Button size="sm" variant="ghost" onClick={expand}>
              {causes.length - shown.length} more
            </Button>
          )}
          {cause.command && (
            <CopyButton
              text={cause.command}
              label="Copy cordon command"
              hint={cause.command}
              variant="ghost"
              className="@max-3xl:hidden"
            />
          )}
          {cause.stillRunning && cause.stillRunning.length > 0 && (
            <Button
              size="sm"
              aria-pressed={stillRunningFilter(cause) === chosen}
              onClick={() => toggle(stillRunningFilter(cause))}
            >
              {plural(cause.stillRunning.length, 'still runs', 'still run')} <span className="@max-xl:sr-only">there</span>
            </Button>
          )}
          <Button size="sm" aria-pressed={cause.id === chosen} onClick={() => toggle(cause.id)}>
            Show {plural(cause.jobs.length, 'job')}
          </Button>
        </li>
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
