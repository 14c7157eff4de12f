import type { JobSummary } from '@/lib/api/jobs';

export interface Row {
  job: JobSummary;
  /** The job is gone; its row only keeps the others in place. */
  gone?: boolean;
}

/** `all`: no row moves. `{ id }`: that row keeps its place, and the others sort around it. */
export type Hold = 'all' | { id: string } | undefined;

/** Puts the ranked jobs in rows, moving none that is held. Held rows still show their job's newest state. */
export function arrangeRows(
  ranked: readonly JobSummary[],
  shown: readonly Row[],
  hold: Hold,
  jobs: ReadonlyMap<string, JobSummary>,
): Row[] {
  function refresh({ job }: Row): Row {
    const newest = jobs.get(job.id);
    return { job: newest ?? job, gone: !newest };
  }
  if (hold !== 'all') {
    const place = shown.findIndex(({ job }) => job.id === hold?.id);
    const pinned = shown[place];
    if (!pinned) return ranked.map((job) => ({ job }));
    const others = ranked.filter(({ id }) => id !== pinned.job.id).map((job): Row => ({ job }));
    if (place <= others.length) return others.toSpliced(place, 0, refresh(pinned));
    // Too few rows are left to fill the space above it, so all stay.
  }
  const known = new Set(shown.map(({ job }) => job.id));
  return [...shown.map(refresh), ...ranked.filter(({ id }) => !known.has(id)).map((job) => ({ job }))];
}

export function isInOrder(rows: readonly Row[], ranked: readonly JobSummary[]): boolean {
  return rows.length === ranked.length && rows.every(({ job }, index) => job.id === ranked[index]?.id);
}
