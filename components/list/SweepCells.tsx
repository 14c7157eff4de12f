import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { StateBadge } from '@/components/ui/marks';
import { changedSearch } from '@/lib/browser/view';
import { formatCount, plural } from '@/lib/util/format';
import { onCluster } from '@/lib/judge/triage/clusters';
import { sweepInId, type SweepRow } from '@/lib/judge/triage/sweeps';
import { ClusterCell, type Place } from './ClusterCell';
import { COLUMNS } from './columns';
import { JobName } from './JobName';
import { openRow } from './open-row';

export function SweepCells({ sweep, tabbable, ...place }: Place & { sweep: SweepRow; tabbable: boolean }): ReactNode {
  const total = sweep.trials.reduce((sum, [, count]) => sum + count, 0);
  return (
    <>
      <div role="cell" className={cx(COLUMNS.select, 'text-muted max-sm:[grid-area:select]')}>
        <Icon name="chevronRight" />
      </div>
      <div role="rowheader" className={cx(COLUMNS.job, 'max-sm:[grid-area:job]')}>
        <span className="w-3.5 shrink-0" />
        <a
          href={changedSearch(location.search, { sweep: sweepInId(sweep.id) })}
          title={onCluster(`${sweep.namespace}/${sweep.name}`, place.cluster)}
          tabIndex={tabbable ? 0 : -1}
          data-job-link
          onClick={(event) => {
            event.preventDefault();
            openRow(sweep.id);
          }}
          className="min-w-0 outline-none"
        >
          <JobName job={sweep} kind="Sweep" {...place} />
        </a>
      </div>
      <ClusterCell job={sweep} {...place} />
      <div role="cell" className={cx(COLUMNS.says, 'pl-4.5 max-sm:[grid-area:says]')}>
        {plural(total, 'job')}
      </div>
      <div role="cell" className={cx(COLUMNS.pods, COLUMNS.podsReplaced, 'max-sm:hidden')} />
      <div
        role="cell"
        className={cx(
          COLUMNS.finding,
          COLUMNS.findingInPlaceOfPods,
          'overflow-hidden max-sm:flex max-sm:pl-5.5 max-sm:[grid-area:pods]',
        )}
      >
        {sweep.trials.map(([state, count]) => (
          <span key={state} className="flex shrink-0 items-center gap-1.5">
            <StateBadge state={state} /> <span className="text-muted tabular-nums">{formatCount(count)}</span>
          </span>
        ))}
      </div>
      <div role="cell" className={COLUMNS.gpus}>
        {sweep.gpusHeld > 0 && formatCount(sweep.gpusHeld)}
      </div>
      <div role="cell" className={COLUMNS.wasted} />
      <div role="cell" className={COLUMNS.action} />
    </>
  );
}
