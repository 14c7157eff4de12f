import { type ReactNode, useCallback, useDeferredValue, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Causes } from '@/components/overview/Causes';
import { Overview } from '@/components/overview/Overview';
import { cx } from '@/components/ui/cx';
import { useEachNow } from '@/lib/browser/clock';
import type { JobList } from '@/lib/browser/feed';
import { useFilters } from '@/lib/browser/filters';
import { isPartlyCurrent } from '@/lib/browser/job-list';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { useSession } from '@/lib/browser/session';
import { useViewParam } from '@/lib/browser/view';
import { causesIn, commonCauses } from '@/lib/judge/triage/causes';
import { filterJobs } from '@/lib/judge/triage/filters';
import { jobsInTheWay } from '@/lib/judge/triage/in-the-way';
import { jobsOfNode } from '@/lib/judge/triage/node-causes';
import { rankJobs } from '@/lib/judge/triage/rank';
import { sortJobs } from '@/lib/judge/triage/sort';
import { foldSweeps, isSweep } from '@/lib/judge/triage/sweeps';
import { FilterChips } from './FilterChips';
import { Footer, SelectionBar } from './Footer';
import { JobTable } from './JobTable';
import { NoRows } from './NoRows';
import { type Frame, Toolbar } from './Toolbar';
import { type TableHandle, useCursor } from './useCursor';
import { type ListActions, useListKeys } from './useListKeys';
import { useSelection } from './useSelection';
import { useSteadyRows } from './useSteadyRows';

interface Props extends ListActions {
  list: JobList;
  openJob: string | undefined;
  frame: Frame | undefined;
  dialogOpen: boolean;
}

const NO_JOBS: JobsById = new Map();
const RANK_EVERY_MS = 10_000;

/** A handler that never changes its identity, and always calls the newest one. */
function useStable<Given extends unknown[]>(handler: (...given: Given) => void): (...given: Given) => void {
  const newest = useRef(handler);
  useLayoutEffect(() => {
    newest.current = handler;
  });
  return useCallback((...given) => newest.current(...given), []);
}

export function ListPane({ list, openJob, frame, dialogOpen, onAction, onBulkAction }: Props): ReactNode {
  // Changes are drawn in slices that yield to scrolling and typing. A first list is not: an empty one would be shown meanwhile.
  const deferred = useDeferredValue(list.jobs);
  const jobs = list.jobs && deferred?.size ? deferred : (list.jobs ?? NO_JOBS);
  const [draft, setDraft] = useState<string>();
  const filters = useFilters(draft);
  const now = useEachNow(RANK_EVERY_MS);
  const all = useMemo(() => rankJobs([...jobs.values()], now), [jobs, now]);
  const connected = useSession()?.connected;
  const allCauses = useMemo(() => commonCauses(all, now, connected), [all, now, connected]);
  const causes = useMemo(() => causesIn(allCauses, filters), [allCauses, filters]);
  const sets = useMemo(
    () => [...allCauses, ...jobsOfNode(filters.cause, all, now), ...jobsInTheWay(filters.cause, jobs)],
    [allCauses, filters.cause, all, now, jobs],
  );
  const matching = useMemo(() => filterJobs(all, filters, sets), [all, filters, sets]);
  const sort = useViewParam('sort');
  // A search, or a sweep that was opened, lists each trial.
  const folds = !filters.q && !filters.sweep && !filters.cause;
  const sorted = useMemo(() => sortJobs(matching, sort, now), [matching, sort, now]);
  const listed = useMemo(() => {
    const folded = folds ? foldSweeps(matching, openJob) : matching;
    return folded === matching ? sorted : sortJobs(folded, sort, now);
  }, [matching, sorted, folds, openJob, sort, now]);
  const byId = useMemo(() => {
    const sweeps = listed.filter(isSweep).map((sweep) => [sweep.id, sweep] as const);
    return sweeps.length > 0 ? new Map([...jobs, ...sweeps]) : jobs;
  }, [jobs, listed]);

  const current = isPartlyCurrent(list);
  const inCluster = useMemo(() => filterJobs(all, { cluster: filters.cluster }).length, [all, filters.cluster]);
  const known = (current && !list.sync?.forbidden) || inCluster > 0;
  const namespace = frame?.allNamespaces ? undefined : frame?.namespace;
  const view = `${JSON.stringify(filters)} ${sort} ${namespace} ${list.jobs !== undefined}`;
  const { rows, held, still, onPointer, keepStill } = useSteadyRows({ ranked: listed, jobs: byId, view, frozen: dialogOpen });

  const table = useRef<TableHandle>(null);
  const cursor = useCursor(rows, view, openJob, table);
  const selection = useSelection(sorted, rows);
  useListKeys({ jobs: byId, openJob, cursor, selection, keepStill, onAction, onBulkAction });
  const onSelect = useStable(selection.toggle);
  const onLeaveSearch = useStable(() => cursor.moveTo(0));
  useEffect(() => table.current?.scrollTo(0), [view]);

  // Data that is not current loses its colour, so that it does not look healthy.
  const faded = !current && 'grayscale';
  return (
    <div className={cx('@container flex min-w-0 flex-1 flex-col', openJob && 'max-lg:invisible')}>
      <div className={cx('shrink-0', faded)}>
        <Overview jobs={known ? all : undefined} filters={filters} causes={sets} now={now} list={list} namespace={namespace} />
        <Causes causes={causes} chosen={filters.cause} keepHeight={still && rows.length > 0} />
      </div>
      <Toolbar jobs={all} filters={filters} frame={frame} search={{ onDraft: setDraft, onLeaveSearch }} />
      <FilterChips filters={filters} />
      {rows.length === 0 ? (
        <div className="min-h-0 flex-1 overflow-y-auto sm:pt-[8vh]">
          <NoRows list={list} total={inCluster} filters={filters} namespace={namespace} />
        </div>
      ) : (
        <div className={cx('flex min-h-0 flex-1 flex-col', faded)}>
          <JobTable
            ref={table}
            rows={rows}
            clusters={list.sync?.clusters}
            cursor={cursor}
            openJob={openJob}
            selection={selection}
            onPointer={onPointer}
            onSelect={onSelect}
            onAction={onAction}
          />
        </div>
      )}
      {selection.jobs.length > 0 ? (
        <SelectionBar selection={selection} onBulkAction={onBulkAction} />
      ) : (
        <Footer list={list} matching={sorted} total={known ? all.length : undefined} held={held} tools={frame?.tools} />
      )}
    </div>
  );
}
