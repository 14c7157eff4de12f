// `GET /api/jobs`
import { combinedSync, type NamedCluster } from '@/lib/api/clusters';
import type { JobSummary } from '@/lib/api/jobs';
import type { NoMatch } from '@/lib/api/search';
import type { Sync } from '@/lib/api/stream';
import type { Viewer } from '@/lib/access/viewer';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import { searchJobs } from '@/lib/judge/triage/search/search';
import { perObject } from '@/lib/util/per-object';
import type { AskedSearch } from '../asked-search';
import { rowsOf, type ListPart } from './combined-list';
import type { Projections } from './projection';

export interface ListAsker {
  cluster: { projections: Projections };
  viewer: Viewer;
  /** How long this cluster's reviews may keep the others waiting. */
  withinMs?: number;
}

export const SYNCING: Sync = { state: 'syncing', notes: [] };

export function syncOf(parts: readonly Omit<ListPart, 'rows'>[]): Sync {
  const [first] = parts;
  if (!first?.place.isOneOfSeveral) return first?.sync ?? SYNCING;
  return combinedSync(parts.map(({ place, sync = SYNCING }) => ({ name: place.cluster, ...sync })));
}

/** As it goes out. With several clusters, its id names its own. */
const searchable = perObject(({ cluster, isOneOfSeveral }: NamedCluster) =>
  perObject(({ id, summary }: BoardRow): JobSummary => ({ ...summary, id, cluster: isOneOfSeveral ? undefined : cluster })),
);

/** The rows have been cut by rights, so a match tells nothing that the whole list would not. */
function found(parts: readonly ListPart[], sync: Sync, asked?: AskedSearch): { rows: BoardRow[]; noMatch?: NoMatch } {
  const rows = rowsOf(parts);
  if (!asked || !parts[0]) return { rows };
  const jobOf = searchable(parts[0].place);
  const { jobs, noMatch } = searchJobs(rows.map(jobOf), asked.search, { ...asked.limits, sync });
  const matching = new Set(jobs);
  return { rows: rows.filter((row) => matching.has(jobOf(row))), noMatch };
}

/** `{ jobs, sync, noMatch }` */
export async function jobsJson(
  asked: readonly ListAsker[],
  namespaces: readonly string[],
  search?: AskedSearch,
): Promise<string> {
  const parts = await Promise.all(
    asked.map(({ cluster, viewer, withinMs }) => cluster.projections.list(viewer, namespaces, withinMs)),
  );
  const sync = syncOf(parts);
  const { rows, noMatch } = found(parts, sync, search);
  return `{"jobs":[${rows.map(({ json }) => json).join(',')}],${JSON.stringify({ sync, noMatch }).slice(1)}`;
}
