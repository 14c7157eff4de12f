import { type RefObject, useEffect, useEffectEvent, useState } from 'react';
import { flushSync } from 'react-dom';
import { showJob } from '@/lib/browser/view';
import type { Row } from '@/lib/judge/triage/arrange';
import { isSweep, sweepInId } from '@/lib/judge/triage/sweeps';

export interface TableHandle {
  scrollTo(index: number): void;
  focusRow(id: string): void;
}

export interface Cursor {
  id: string | undefined;
  /** The index of the one row that Tab stops in: the cursor's, or the one that has taken its place. */
  tabStop: number;
  place(id: string): void;
  moveTo(index: number): void;
  moveBy(step: 1 | -1): void;
}

/** The row that the keys act on. It stays with its job wherever that is ranked, and takes the open panel along. */
export function useCursor(rows: Row[], view: string, openJob: string | undefined, table: RefObject<TableHandle | null>): Cursor {
  const [at, setAt] = useState({ id: openJob, openJob });
  if (at.openJob !== openJob) setAt({ id: openJob ?? at.id, openJob });
  const index = rows.findIndex(({ job }) => job.id === at.id);
  const [last, setLast] = useState({ index, view });
  if (index >= 0 && (last.index !== index || last.view !== view)) setLast({ index, view });
  function indexInItsPlace(): number {
    const ownSweep = rows.findIndex(({ job }) => isSweep(job) && job.trials.some(({ id }) => id === at.id));
    if (ownSweep >= 0) return ownSweep;
    return last.view === view ? Math.max(0, Math.min(last.index, rows.length - 1)) : 0;
  }
  const tabStop = index >= 0 ? index : indexInItsPlace();
  const place = (id: string): void => setAt((before) => (before.id === id ? before : { ...before, id }));

  function moveTo(wanted: number): void {
    const next = Math.max(0, Math.min(rows.length - 1, wanted));
    const id = rows[next]?.job.id;
    if (id === undefined) return;
    // The row must be in the page before it can take the focus.
    flushSync(() => place(id));
    table.current?.scrollTo(next);
    table.current?.focusRow(id);
    if (openJob && !sweepInId(id)) showJob(id, { push: false });
  }

  const takeBackFocus = useEffectEvent(() => {
    const id = at.id && rows[tabStop]?.job.id;
    if (id && document.activeElement === document.body) table.current?.focusRow(id);
  });
  useEffect(() => {
    if (!openJob) takeBackFocus();
  }, [openJob]);

  return {
    id: index < 0 ? undefined : at.id,
    tabStop,
    place,
    moveTo,
    moveBy: (step) => moveTo(index < 0 ? tabStop : index + step),
  };
}
