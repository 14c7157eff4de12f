import type { ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { Kbd } from '@/components/ui/Kbd';
import { ACTIONS } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import { now } from '@/lib/browser/clock';
import { downloadText } from '@/lib/browser/download';
import type { JobList } from '@/lib/browser/feed';
import { freshnessOf, laggingIn, listIn, outdatedSince } from '@/lib/browser/job-list';
import { fileNamePart, formatCount, plural } from '@/lib/util/format';
import { joined } from '@/lib/util/words';
import { useScopeName } from '@/lib/browser/session';
import { shortName } from '@/lib/judge/triage/clusters';
import { jobsToCsv } from '@/lib/judge/triage/csv';
import { type BulkAction, whyNotInBulk } from '@/lib/judge/triage/offers';
import type { Selection } from './useSelection';

const HINTS: [keys: string[], does: string][] = [
  [['j', 'k'], 'move'],
  [['Enter'], 'open'],
  [['a'], 'act'],
  [['x'], 'select'],
  [['?'], 'help'],
];

const BULK_KEYS: [BulkAction, string][] = [
  ['complete', 'c'],
  ['cleanUp', 'd'],
  ['suspend', 's'],
];

const BAR = 'flex h-10 shrink-0 items-center gap-2 border-t pr-3 pl-4 whitespace-nowrap';

export function SelectionBar({
  selection,
  onBulkAction,
}: {
  selection: Selection;
  onBulkAction(jobs: JobSummary[], action: BulkAction): void;
}): ReactNode {
  return (
    <div
      role="group"
      aria-label="Selected jobs"
      className={cx(BAR, 'border-accent/30 bg-accent-soft @max-md:gap-1 @max-md:pr-1')}
    >
      <span className="mr-1 font-medium">
        {formatCount(selection.jobs.length)} <span className="@max-md:sr-only">selected</span>
      </span>
      {BULK_KEYS.map(([action, key]) => (
        <Button key={action} onClick={() => onBulkAction(selection.jobs, action)}>
          {ACTIONS[action].label}{' '}
          <span className="text-muted tabular-nums">
            {formatCount(selection.jobs.filter((job) => !whyNotInBulk(job, action)).length)}
          </span>
          <Kbd hint className="@max-xl:hidden">
            {key}
          </Kbd>
        </Button>
      ))}
      <Button
        variant="ghost"
        size="icon"
        aria-label="Deselect all"
        title="Deselect all (Esc)"
        onClick={selection.clear}
        className="ml-auto"
      >
        <Icon name="close" />
      </Button>
    </div>
  );
}

interface Props {
  list: JobList;
  matching: JobSummary[];
  /** Undefined while it is not known. */
  total: number | undefined;
  held: boolean;
  tools: ReactNode;
}

export function Footer({ list, matching, total, held, tools }: Props): ReactNode {
  const scope = useScopeName() ?? 'jobs';
  const lagging = laggingIn(list).map(({ name }) => shortName(name));
  function freshnessOfRow({ cluster }: JobSummary): string {
    const own = listIn(list, cluster);
    const since = outdatedSince(own);
    return `${freshnessOf(own)}${since ? ` since ${since}` : ''}`;
  }
  function exportCsv(): void {
    const stamp = new Date(now()).toISOString().slice(0, 16).replace(':', '');
    downloadText(`trainwatch-${fileNamePart(scope)}-${stamp}Z.csv`, jobsToCsv(matching, now, freshnessOfRow), 'text/csv');
  }
  return (
    <div className={cx(BAR, 'text-xs text-muted short:hidden @max-md:gap-1 @max-md:pr-1')}>
      <span data-testid="job-count" className="tabular-nums">
        {total !== undefined && `${matching.length < total ? `${formatCount(matching.length)} of ` : ''}${plural(total, 'job')}`}
      </span>
      {total !== undefined && lagging.length > 0 && <span className="truncate text-warn">Not current for {joined(lagging)}</span>}
      {held && (
        <span className="flex min-w-0 items-center gap-1 text-accent">
          <Icon name="pause" size={12} />
          <span className="truncate">
            Sorting paused<span className="@max-4xl:hidden"> while you are in the list</span>
          </span>
        </span>
      )}
      <span className={cx('ml-auto flex gap-4 pr-2', tools ? '@max-4xl:hidden' : '@max-3xl:hidden')}>
        {HINTS.map(([keys, does]) => (
          <span key={does} className="flex items-center gap-1">
            {keys.map((key) => (
              <Kbd key={key}>{key}</Kbd>
            ))}
            {does}
          </span>
        ))}
      </span>
      <Button
        variant="ghost"
        size="sm"
        title="Export CSV"
        disabled={matching.length === 0}
        onClick={exportCsv}
        className={tools ? '@max-4xl:ml-auto' : '@max-3xl:ml-auto'}
      >
        <Icon name="download" />
        <span className={cx(tools !== undefined && '@max-lg:sr-only')}>Export CSV</span>
      </Button>
      {tools}
    </div>
  );
}
