import { placed, type NamedCluster } from '@/lib/api/clusters';
import type { JobSummary } from '@/lib/api/jobs';

/** A job as the list shows it. */
export interface BoardRow {
  /** The job's. Orphans have none. */
  uid?: string;
  summary: JobSummary;
  /** These two are as they go out, with the cluster. */
  id: string;
  json: string;
  /** The job's, when it was last judged. */
  status?: unknown;
  /** The resources, besides the job's own, whose content may be in the row. */
  restsOn: readonly string[];
}

export function rowWith(row: Omit<BoardRow, 'summary' | 'id' | 'json'>, summary: JobSummary, place: NamedCluster): BoardRow {
  const shown = placed(place, summary);
  return { uid: row.uid, status: row.status, restsOn: row.restsOn, summary, id: shown.id, json: JSON.stringify(shown) };
}

/** What happened to one row. It has no `before` if it is new, and no `after` if it is gone. */
export interface Transition {
  id: string;
  uid?: string;
  before?: JobSummary;
  after?: JobSummary;
  /** The job was deleted, or can no longer be listed. */
  gone: boolean;
}

/** A job that replaces another of its name gives two: the old one goes, and the new one comes. */
export function transitionsBetween(id: string, old: BoardRow | undefined, row: BoardRow | undefined): Transition[] {
  if (old && row && old.uid === row.uid)
    return old.json === row.json ? [] : [{ id, uid: row.uid, before: old.summary, after: row.summary, gone: false }];
  return [
    ...(old ? [{ id, uid: old.uid, before: old.summary, gone: true }] : []),
    ...(row ? [{ id, uid: row.uid, after: row.summary, gone: false }] : []),
  ];
}
