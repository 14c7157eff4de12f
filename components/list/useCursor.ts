import { type RefObject, useEffect, useEffectEvent, useState } from 'react';
import { flushSync } from 'react-dom';
import { showJob } from '@/lib/browser/view';
import type { Row } from '@/lib/judge/triage/arrange';
import { sweepInId } from '@/lib/judge/triage/sweeps';

export interface TableHandle {
  scrollTo(index: number): void;
  focusRow(id: string): void;
}

export interface Cursor {
  id: string | undefined;
  place(id: string): void;
  moveTo(index: number): void;
  moveBy(step: 1 | -1): void;
}

/** The row that the keys act on. It stays with its job wherever that is ranked, and takes the open panel along. */
export function useCursor(rows: Row[], openJob: string | undefined, table: RefObject<TableHandle | null>): Cursor {
  const [at, setAt] = useState({ id: openJob, openJob });
  if (at.openJob !== openJob) setAt({ id: openJob ?? at.id, openJob });
  const index = rows.findIndex(({ job }) => job.id === at.id);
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
    if (at.id && document.activeElement === document.body) table.current?.focusRow(at.id);
  });
  useEffect(() => {
    if (!openJob) takeBackFocus();
  }, [openJob]);

  return { id: index < 0 ? undefined : at.id, place, moveTo, moveBy: (step) => moveTo(index < 0 ? 0 : index + step) };
}
