import { useMemo, useRef, useState } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { Row } from '@/lib/judge/triage/arrange';
import { jobsIn } from '@/lib/judge/triage/sweeps';
import type { Ticked } from './SelectBox';

export interface Selection {
  /** Only jobs that match the filters count: nobody should act on a job that no row stands for. */
  jobs: JobSummary[];
  ofAll: Ticked;
  ofRow(row: JobSummary): Ticked;
  /** A sweep's row toggles its trials. With `range`, also the rows between this one and the one toggled last. */
  toggle(id: string, range?: boolean): void;
  toggleAll(): void;
  clear(): void;
}

const NONE: ReadonlySet<string> = new Set();

const share = (ticked: number, total: number): Ticked => (ticked === 0 ? 'none' : ticked < total ? 'some' : 'all');

export function useSelection(matching: JobSummary[], rows: Row[]): Selection {
  const [ticked, setTicked] = useState(NONE);
  const last = useRef<string>(undefined);
  const jobs = useMemo(() => matching.filter(({ id }) => ticked.has(id)), [matching, ticked]);
  const ids = useMemo(() => new Set(jobs.map(({ id }) => id)), [jobs]);
  const ofAll = share(jobs.length, matching.length);
  const ofRow = (row: JobSummary): Ticked => share(jobsIn(row).filter(({ id }) => ids.has(id)).length, jobsIn(row).length);
  // A tick is forgotten with its row, so it cannot come back on a new job of the same name.
  if (ids.size < ticked.size) setTicked(ids);

  function toggle(id: string, range = false): void {
    const place = rows.findIndex(({ job }) => job.id === id);
    const row = rows[place];
    if (!row) return;
    const anchor = range ? rows.findIndex(({ job }) => job.id === last.current) : -1;
    const span = anchor < 0 ? [row] : rows.slice(Math.min(place, anchor), Math.max(place, anchor) + 1);
    const change = ofRow(row.job) === 'all' ? 'delete' : 'add';
    const next = new Set(ids);
    for (const each of span.flatMap(({ job }) => jobsIn(job))) next[change](each.id);
    last.current = id;
    setTicked(next);
  }

  return {
    jobs,
    ofAll,
    ofRow,
    toggle,
    toggleAll: () => setTicked(ofAll === 'all' ? NONE : new Set(matching.map(({ id }) => id))),
    clear: () => setTicked(NONE),
  };
}
