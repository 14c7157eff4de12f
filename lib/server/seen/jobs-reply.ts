// `GET /api/jobs`
import { combinedSync } from '@/lib/api/clusters';
import type { Sync } from '@/lib/api/stream';
import type { Viewer } from '@/lib/access/viewer';
import { rowsOf, type ListPart } from './combined-list';
import type { Projections } from './projection';

export interface ListAsker {
  cluster: { projections: Projections };
  viewer: Viewer;
  /** How long this cluster's reviews may keep the others waiting. */
  withinMs?: number;
}

export const SYNCING: Sync = { state: 'syncing', notes: [] };

export function syncOf(parts: readonly ListPart[]): Sync {
  const [first] = parts;
  if (!first?.place.isOneOfSeveral) return first?.sync ?? SYNCING;
  return combinedSync(parts.map(({ place, sync = SYNCING }) => ({ name: place.cluster, ...sync })));
}

/** `{ jobs, sync }` */
export async function jobsJson(asked: readonly ListAsker[], namespaces: readonly string[]): Promise<string> {
  const parts = await Promise.all(
    asked.map(({ cluster, viewer, withinMs }) => cluster.projections.list(viewer, namespaces, withinMs)),
  );
  const rows = rowsOf(parts).map(({ json }) => json);
  return `{"jobs":[${rows.join(',')}],"sync":${JSON.stringify(syncOf(parts))}}`;
}
