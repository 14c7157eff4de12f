import { defaultRangeExtractor, type Range, useVirtualizer } from '@tanstack/react-virtual';
import { type MouseEvent, type ReactNode, type Ref, useCallback, useEffect, useImperativeHandle, useRef } from 'react';
import { cx } from '@/components/ui/cx';
import { useMediaQuery } from '@/components/ui/useMediaQuery';
import type { ClusterSync } from '@/lib/api/stream';
import { ClusterContext } from '@/lib/browser/clock';
import type { Row } from '@/lib/judge/triage/arrange';
import { isSweep } from '@/lib/judge/triage/sweeps';
import { COLUMNS, HEADER_HEIGHT, PHONE_ROW_HEIGHT, ROW_HEIGHT } from './columns';
import { JobCells, type RowHandlers } from './JobRow';
import { Paced } from './Paced';
import { SelectBox } from './SelectBox';
import { SortHeader } from './SortHeader';
import { SweepCells } from './SweepCells';
import { openRow } from './open-row';
import type { Cursor, TableHandle } from './useCursor';
import type { Selection } from './useSelection';

interface Props extends RowHandlers {
  ref: Ref<TableHandle>;
  rows: Row[];
  /** Only with several clusters. */
  clusters: ClusterSync[] | undefined;
  cursor: Cursor;
  openJob: string | undefined;
  selection: Selection;
  /** The pointer moved over this row, or over none, or left the list (undefined). */
  onPointer(over: { id?: string } | undefined): void;
}

const PHONE = '(width < 40rem)';

function rowIdAt(target: EventTarget): string | undefined {
  return (target as Element).closest<HTMLElement>('[data-job]')?.dataset.job;
}

const PHONE_ROW =
  'max-sm:grid max-sm:grid-cols-[auto_minmax(0,1fr)_auto] max-sm:grid-rows-[2.25rem_1.5rem_2rem] max-sm:pt-2 max-sm:[grid-template-areas:"select_job_says""._pods_pods""._finding_action"]';

export function JobTable({ ref, rows, clusters, cursor, openJob, selection, onPointer, ...handlers }: Props): ReactNode {
  const { tabStop } = cursor;
  const scroller = useRef<HTMLDivElement>(null);
  const rowHeight = useMediaQuery(PHONE) ? PHONE_ROW_HEIGHT : ROW_HEIGHT;
  // The cursor's row stays in the page when it is scrolled away, or it would lose the focus.
  const rangeExtractor = useCallback(
    (range: Range) => [...new Set([...defaultRangeExtractor(range), tabStop])].sort((a, b) => a - b),
    [tabStop],
  );
  // eslint-disable-next-line react-hooks/incompatible-library -- the virtualizer is not memoised, and nothing here relies on that.
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 2,
    // Otherwise a scroll's render, its layout and its paint are one long task.
    useFlushSync: false,
    scrollMargin: HEADER_HEIGHT,
    scrollPaddingStart: HEADER_HEIGHT,
    rangeExtractor,
  });
  useEffect(() => virtualizer.measure(), [virtualizer, rowHeight]);
  useImperativeHandle(ref, () => ({
    scrollTo: (index) => {
      // Scrolling forces a layout, which each key of a filter would pay for in the same task as its render.
      if (index > 0 || virtualizer.scrollOffset) virtualizer.scrollToIndex(index);
    },
    focusRow: (id) =>
      scroller.current
        ?.querySelector<HTMLElement>(`[data-job="${CSS.escape(id)}"] [data-job-link]`)
        ?.focus({ preventScroll: true }),
  }));

  function onRowClick(event: MouseEvent, id: string): void {
    if (!(event.target as Element).closest('a, button, label') && getSelection()?.isCollapsed !== false) openRow(id);
  }

  return (
    <div
      ref={scroller}
      role="table"
      aria-label="Jobs"
      data-several={clusters && ''}
      aria-rowcount={rows.length + 1}
      onPointerMove={(event) => onPointer({ id: rowIdAt(event.target) })}
      onPointerOver={(event) => onPointer({ id: rowIdAt(event.target) })}
      onPointerLeave={() => onPointer(undefined)}
      className="relative min-h-0 flex-1 scroll-pt-9 scroll-pb-2 overflow-x-hidden overflow-y-auto [overflow-anchor:none]"
    >
      <div
        role="row"
        aria-rowindex={1}
        style={{ height: HEADER_HEIGHT }}
        className={cx(COLUMNS.row, 'eyebrow sticky top-0 z-10 border-b bg-subtle whitespace-nowrap')}
      >
        <div role="columnheader" className={COLUMNS.select}>
          <SelectBox
            label="Select all that match"
            ticked={selection.ofAll}
            onToggle={selection.toggleAll}
            className="pointer-coarse:-mx-3.5 pointer-coarse:px-3.5"
          />
        </div>
        <SortHeader column="name" className={COLUMNS.job}>
          <span className="pl-5.5">Job</span>
        </SortHeader>
        {clusters && (
          <SortHeader column="cluster" className={COLUMNS.cluster}>
            Cluster
          </SortHeader>
        )}
        <SortHeader column="state" className={cx(COLUMNS.says, 'sm:pl-4.5')}>
          Job says
        </SortHeader>
        <div role="columnheader" className={cx(COLUMNS.pods, 'max-sm:sr-only')}>
          <span>
            Pods show<span className="hidden tablet:inline">, or what is wrong</span>
          </span>
        </div>
        <div role="columnheader" className={cx(COLUMNS.finding, 'max-sm:sr-only')}>
          What is wrong, or progress
          <span className="ml-auto @max-6xl:hidden">For</span>
        </div>
        <SortHeader
          column="gpus"
          isNumber
          title="GPUs held and, where it is measured, their use"
          className={cx(COLUMNS.gpus, 'normal-case')}
        >
          GPUs
        </SortHeader>
        <SortHeader
          column="wasted"
          isNumber
          title="GPUs that do no work now, and their GPU-hours so far"
          className={COLUMNS.wasted}
        >
          Wasted
        </SortHeader>
        <div role="columnheader" className={cx(COLUMNS.action, 'max-sm:sr-only')}>
          <span className="sr-only">Action</span>
        </div>
      </div>
      <div role="rowgroup" className="relative" style={{ height: rows.length * rowHeight }}>
        {virtualizer.getVirtualItems().map(({ index }) => {
          const row = rows[index];
          if (!row) return null;
          const { id } = row.job;
          const cluster = clusters && row.job.cluster;
          const lag = clusters?.find(({ name, state }) => name === cluster && state !== 'live')?.state;
          const shared = { cluster, lag, tabbable: index === tabStop };
          const ticked = selection.ofRow(row.job);
          return (
            <Paced key={id} urgent={shared.tabbable}>
              <div
                role="row"
                aria-rowindex={index + 2}
                aria-current={id === openJob}
                data-job={id}
                onClick={(event) => onRowClick(event, id)}
                onFocus={() => cursor.place(id)}
                style={{ height: rowHeight, top: index * rowHeight }}
                className={cx(
                  COLUMNS.row,
                  PHONE_ROW,
                  'group absolute inset-x-0 cursor-pointer border-b contain-strict -outline-offset-2 outline-accent has-[a:focus-visible]:outline-2',
                  id === openJob || ticked === 'all' ? 'bg-selected' : 'hover:bg-hover',
                  id === cursor.id && 'shadow-[inset_2px_0_var(--color-accent)]',
                  lag && '*:not-data-keeps-colour:grayscale',
                )}
              >
                <ClusterContext value={cluster}>
                  {isSweep(row.job) ? (
                    <SweepCells
                      sweep={row.job}
                      gone={row.gone ?? false}
                      ticked={ticked}
                      onSelect={handlers.onSelect}
                      {...shared}
                    />
                  ) : (
                    <JobCells job={row.job} gone={row.gone ?? false} selected={ticked === 'all'} {...shared} {...handlers} />
                  )}
                </ClusterContext>
              </div>
            </Paced>
          );
        })}
      </div>
    </div>
  );
}
