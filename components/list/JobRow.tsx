import { memo, type MouseEvent, type ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { JobMark } from '@/components/ui/JobMark';
import { StateBadge } from '@/components/ui/marks';
import { RelativeTime } from '@/components/ui/RelativeTime';
import type { JobSummary } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { plural } from '@/lib/util/format';
import { changedSearch, jobViewChange, showJob } from '@/lib/browser/view';
import { onCluster } from '@/lib/judge/triage/clusters';
import { hasOnlyEndedPods } from '@/lib/judge/triage/groups';
import { rowAction } from '@/lib/judge/triage/offers';
import { troubleLines } from '@/lib/judge/triage/trouble';
import { ReclaimLine } from './ReclaimLine';
import { ClusterCell, type Place } from './ClusterCell';
import { COLUMNS } from './columns';
import { GpusCell } from './GpusCell';
import { JobName } from './JobName';
import { PodsCell } from './PodsCell';
import { SelectBox } from './SelectBox';
import { TroubleCell } from './TroubleCell';
import { WastedCell } from './WastedCell';

/** They must keep their identity, or every row would render again. */
export interface RowHandlers {
  onSelect(id: string, range: boolean): void;
  onAction: OnAction;
}

interface Props extends RowHandlers, Place {
  job: JobSummary;
  gone: boolean;
  selected: boolean;
  /** The one row that Tab stops in. */
  tabbable: boolean;
}

/** A row's cells. They render again only when their own job changes, not when the row moves. */
export const JobCells = memo(function JobCells({
  job,
  gone,
  selected,
  tabbable,
  onSelect,
  onAction,
  ...place
}: Props): ReactNode {
  const { action, override, label } = (gone ? undefined : rowAction(job)) ?? {};
  const denied = action && job.actions[action]?.denied;
  const fullName = onCluster(`${job.namespace}/${job.name}`, place.cluster);
  const hasTrouble = !gone && (troubleLines(job).length > 0 || job.line !== undefined);
  const tabIndex = tabbable ? 0 : -1;

  function open(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    showJob(job.id);
  }

  return (
    <>
      <div role="cell" className={cx(COLUMNS.select, 'max-sm:[grid-area:select]')}>
        <SelectBox
          label={`Select ${fullName}`}
          ticked={selected ? 'all' : 'none'}
          tabIndex={tabIndex}
          disabled={gone}
          onToggle={(range) => onSelect(job.id, range)}
        />
      </div>
      <div role="rowheader" className={cx(COLUMNS.job, 'max-sm:[grid-area:job]')}>
        <span className="flex w-3.5 shrink-0 items-center">{!gone && <JobMark job={job} />}</span>
        <a
          href={changedSearch(location.search, { ...jobViewChange(location.search, job.id), job: job.id })}
          title={fullName}
          tabIndex={tabIndex}
          data-job-link
          onClick={open}
          className="min-w-0 outline-none"
        >
          <JobName job={job} gone={gone} {...place} />
        </a>
      </div>
      <ClusterCell job={job} tabIndex={tabIndex} {...place} />
      <div
        role="cell"
        title={job.knownByPods && `${job.phase ?? job.state}, by its pods`}
        className={cx(COLUMNS.says, 'flex flex-col leading-4.5 max-sm:items-end max-sm:[grid-area:says]')}
      >
        {gone ? (
          <span className="pl-4.5 text-muted">Gone</span>
        ) : (
          <StateBadge
            state={job.state}
            phase={hasOnlyEndedPods(job) ? 'Pods ended' : job.phase}
            unverified={Boolean(job.error) || (job.disagrees && job.state === 'Running') || hasOnlyEndedPods(job)}
          />
        )}
        <span className="h-4 pl-4.5 text-xs text-muted">{!gone && <RelativeTime time={job.stateSince} />}</span>
      </div>
      <div
        role="cell"
        className={cx(COLUMNS.pods, hasTrouble && COLUMNS.podsReplaced, 'max-sm:flex max-sm:pl-5.5 max-sm:[grid-area:pods]')}
      >
        {!gone && <PodsCell job={job} />}
        {!gone && job.gpusHeld > 0 && (
          <span className="ml-auto shrink-0 text-xs text-muted sm:hidden">
            {plural(job.gpusHeld, 'GPU')}
            {job.gpusWasted > 0 && <span className="text-danger">, {job.gpusWasted} wasted</span>}
          </span>
        )}
      </div>
      <div
        role="cell"
        className={cx(
          COLUMNS.finding,
          hasTrouble && COLUMNS.findingInPlaceOfPods,
          'max-sm:flex max-sm:self-start max-sm:pl-5.5 max-sm:[grid-area:finding]',
          !action && 'max-sm:col-end-4!',
        )}
      >
        {!gone && (
          <TroubleCell
            job={job}
            tabIndex={tabIndex}
            reclaim={<ReclaimLine job={job} tabIndex={tabIndex} onAction={onAction} />}
          />
        )}
      </div>
      <div role="cell" className={COLUMNS.gpus}>
        {!gone && <GpusCell job={job} />}
      </div>
      <div role="cell" className={COLUMNS.wasted}>
        {!gone && job.gpusWasted > 0 && <WastedCell job={job} />}
      </div>
      <div role="cell" className={cx(COLUMNS.action, 'max-sm:flex max-sm:justify-self-end max-sm:[grid-area:action]')}>
        {action && (
          <Button
            size="sm"
            tabIndex={tabIndex}
            aria-disabled={Boolean(denied)}
            title={denied}
            onClick={() => onAction(job.id, action, override)}
            className="w-full"
          >
            {label}
          </Button>
        )}
      </div>
    </>
  );
});
