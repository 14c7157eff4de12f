import { useCallback, useEffect, useMemo, useRef, useState } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { arrangeRows, type Hold, isInOrder, type Row } from '@/lib/judge/triage/arrange';

/** After this long at rest, only the row under the pointer stays in place: a mouse at rest must not hide a new fault. */
const CALM_MS = 5000;

interface SteadyRows {
  rows: Row[];
  /** The rows are not in their rank's order. */
  held: boolean;
  /** The person is moving through the rows, so none may shift. */
  still: boolean;
  onPointer(over: { id?: string } | undefined): void;
  /** The person is moving through the rows. */
  keepStill(): void;
}

interface Input {
  ranked: JobSummary[];
  jobs: JobsById;
  /** When this changes, the person has asked for another list, and nothing is held. */
  view: unknown;
  frozen: boolean;
}

/** The ranked jobs as rows that do not move while someone is pointing at them or stepping through them. */
export function useSteadyRows({ ranked, jobs, view, frozen }: Input): SteadyRows {
  const [pointerHold, setPointerHold] = useState<Hold>();
  const over = useRef<{ id?: string }>(undefined);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  const release = useCallback(() => {
    clearTimeout(timer.current);
    const id = over.current?.id;
    setPointerHold(id === undefined ? undefined : { id });
  }, []);
  const keepStill = useCallback(() => {
    setPointerHold('all');
    clearTimeout(timer.current);
    timer.current = setTimeout(release, CALM_MS);
  }, [release]);
  const onPointer = useCallback(
    (next: { id?: string } | undefined) => {
      over.current = next;
      if (next?.id === undefined) release();
      else keepStill();
    },
    [keepStill, release],
  );

  // After a dialog, the next job to deal with is still the next row.
  useEffect(() => (frozen ? keepStill : undefined), [frozen, keepStill]);

  if (frozen && pointerHold !== 'all') setPointerHold('all');
  const hold = frozen ? 'all' : pointerHold;
  const [shown, setShown] = useState(() => ({ ranked, hold, view, rows: arrangeRows(ranked, [], undefined, jobs) }));
  let { rows } = shown;
  if (shown.ranked !== ranked || shown.hold !== hold || shown.view !== view) {
    rows = arrangeRows(ranked, shown.view === view ? rows : [], hold, jobs);
    setShown({ ranked, hold, view, rows });
  }
  const held = useMemo(() => !isInOrder(rows, ranked), [rows, ranked]);
  return { rows, held, still: hold === 'all', onPointer, keepStill };
}
