import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { StateBadge } from '@/components/ui/marks';
import { changedSearch } from '@/lib/browser/view';
import { groupBy } from '@/lib/util/collections';
import { formatCount, plural } from '@/lib/util/format';
import { onCluster } from '@/lib/judge/triage/clusters';
import { sweepInId, type SweepRow } from '@/lib/judge/triage/sweeps';
import { ClusterCell, type Place } from './ClusterCell';
import { COLUMNS } from './columns';
import { JobName } from './JobName';
import type { RowHandlers } from './JobRow';
import { openRow } from './open-row';
import { SelectBox, type Ticked } from './SelectBox';

interface Props extends Place, Pick<RowHandlers, 'onSelect'> {
  sweep: SweepRow;
  /** Its trials are no longer folded; its row only keeps the others in place. */
  gone: boolean;
  ticked: Ticked;
  tabbable: boolean;
}

export function SweepCells({ sweep, gone, ticked, tabbable, onSelect, ...place }: Props): ReactNode {
  const { trials, sweepSize } = sweep;
  const states = gone ? [] : [...groupBy(trials, ({ state }) => state)].sort(([a], [b]) => a.localeCompare(b));
  const fullName = onCluster(`${sweep.namespace}/${sweep.name}`, place.cluster);
  const gpus = gone ? 0 : sweep.gpusHeld;
  const tabIndex = tabbable ? 0 : -1;
  return (
    <>
      <div role="cell" className={cx(COLUMNS.select, 'max-sm:[grid-area:select]')}>
        <SelectBox
          label={`Select ${plural(trials.length, 'job')} of ${fullName}`}
          ticked={ticked}
          tabIndex={tabIndex}
          disabled={gone}
          onToggle={(range) => onSelect(sweep.id, range)}
        />
      </div>
      <div role="rowheader" className={cx(COLUMNS.job, 'max-sm:[grid-area:job]')}>
        <span className="flex w-3.5 shrink-0 items-center text-muted">
          <Icon name="chevronRight" />
        </span>
        <a
          href={changedSearch(location.search, { sweep: sweepInId(sweep.id) })}
          title={fullName}
          tabIndex={tabIndex}
          data-job-link
          onClick={(event) => {
            event.preventDefault();
            openRow(sweep.id);
          }}
          className="min-w-0 outline-none"
        >
          <JobName job={sweep} kind="Sweep" gone={gone} {...place} />
        </a>
      </div>
      <ClusterCell job={sweep} {...place} />
      <div role="cell" className={cx(COLUMNS.says, 'flex flex-col pl-4.5 leading-4.5 max-sm:items-end max-sm:[grid-area:says]')}>
        {!gone && plural(trials.length, 'job')}{' '}
        {!gone && sweepSize > trials.length && (
          <span title="The others have their own rows." className="text-xs text-muted">
            of {formatCount(sweepSize)}
          </span>
        )}
      </div>
      <div role="cell" className={cx(COLUMNS.pods, COLUMNS.podsReplaced, 'max-sm:hidden')} />
      <div
        role="cell"
        className={cx(
          COLUMNS.finding,
          COLUMNS.findingInPlaceOfPods,
          'flex-wrap gap-y-0! overflow-hidden max-sm:col-[2/-1] max-sm:row-[2/-1] max-sm:flex max-sm:self-start max-sm:pt-0.5 max-sm:pl-5.5',
        )}
      >
        {states.map(([state, { length }]) => (
          <span key={state} className="flex shrink-0 items-center gap-1.5">
            <StateBadge state={state} /> <span className="text-muted tabular-nums">{formatCount(length)}</span>
          </span>
        ))}
        {gpus > 0 && <span className="ml-auto shrink-0 text-xs text-muted sm:hidden">{plural(gpus, 'GPU')}</span>}
      </div>
      <div role="cell" className={COLUMNS.gpus}>
        {gpus > 0 && formatCount(gpus)}
      </div>
      <div role="cell" className={COLUMNS.wasted} />
      <div role="cell" className={cx(COLUMNS.action, 'max-sm:hidden')} />
    </>
  );
}
