import { useMemo, useRef, useState } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { Row } from '@/lib/judge/triage/arrange';

export interface Selection {
  /** Only jobs that match the filters count: nobody should act on a row that they cannot see. */
  jobs: JobSummary[];
  ids: ReadonlySet<string>;
  isAll: boolean;
  /** With `range`, also the rows between this one and the one toggled last. */
  toggle(id: string, range?: boolean): void;
  toggleAll(): void;
  clear(): void;
}

const NONE: ReadonlySet<string> = new Set();

export function useSelection(matching: JobSummary[], rows: Row[]): Selection {
  const [ticked, setTicked] = useState(NONE);
  const last = useRef<string>(undefined);
  const jobs = useMemo(() => matching.filter(({ id }) => ticked.has(id)), [matching, ticked]);
  const ids = useMemo(() => new Set(jobs.map(({ id }) => id)), [jobs]);
  const isAll = jobs.length > 0 && jobs.length === matching.length;
  // A tick is forgotten with its row, so it cannot come back on a new job of the same name.
  if (ids.size < ticked.size) setTicked(ids);

  function toggle(id: string, range = false): void {
    const place = rows.findIndex(({ job }) => job.id === id);
    const anchor = range ? rows.findIndex(({ job }) => job.id === last.current) : -1;
    const span = anchor < 0 ? [id] : rows.slice(Math.min(place, anchor), Math.max(place, anchor) + 1).map(({ job }) => job.id);
    const next = new Set(ids);
    for (const each of span) next[ids.has(id) ? 'delete' : 'add'](each);
    last.current = id;
    setTicked(next);
  }

  return {
    jobs,
    ids,
    isAll,
    toggle,
    toggleAll: () => setTicked(isAll ? NONE : new Set(matching.map(({ id }) => id))),
    clear: () => setTicked(NONE),
  };
}
