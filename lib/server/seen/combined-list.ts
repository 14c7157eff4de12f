// One person's rows of all the clusters that they asked for, under the ids that go out.
import { idAt, placed, type NamedCluster } from '@/lib/api/clusters';
import type { JobSummary } from '@/lib/api/jobs';
import { withoutManagers } from '@/lib/api/multikueue';
import { splitId } from '@/lib/api/paths';
import type { Sync } from '@/lib/api/stream';
import { rowWith, type BoardRow } from '@/lib/fleet/board/transitions';
import { joinLists, mapDefined } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import type { ListChanges } from './visible-list';

/** What the person sees of one cluster. */
export interface ListPart {
  readonly place: NamedCluster;
  /** By the Fleet's own ids. */
  readonly rows: ReadonlyMap<string, BoardRow>;
  readonly sync?: Sync;
}

type Change = { before?: BoardRow; after?: BoardRow };

export const hasStaleRows = ({ place, sync }: ListPart): boolean => place.isOneOfSeveral === true && sync?.state !== 'live';

const staleRowsAt = perObject((place: NamedCluster) =>
  perObject((row: BoardRow) => rowWith(row, { ...row.summary, stale: true }, place)),
);

const marked = (part: ListPart, row: BoardRow): BoardRow => (hasStaleRows(part) ? staleRowsAt(part.place)(row) : row);

/** Undefined for the row of a MultiKueue manager that another row stands for. */
function asShown(parts: readonly ListPart[], part: ListPart, own: BoardRow): BoardRow | undefined {
  const row = marked(part, own);
  if (parts.length === 1 || !row.summary.multiKueue) return row;
  const sameName = mapDefined(parts, (one): JobSummary | undefined => {
    const found = one.rows.get(row.summary.id);
    return found && placed(one.place, marked(one, found).summary);
  });
  const shown = withoutManagers(sameName).find(({ id }) => id === row.id);
  return shown && (shown.multiKueue?.other ? rowWith(row, { ...row.summary, multiKueue: shown.multiKueue }, part.place) : row);
}

export function rowsOf(parts: readonly ListPart[]): BoardRow[] {
  return joinLists(parts.map((part) => mapDefined([...part.rows.values()], (row) => asShown(parts, part, row))));
}

export class CombinedList {
  /** By the id that goes out: the few rows that are not shown as their part has them. */
  private readonly exceptions = new Map<string, BoardRow | undefined>();
  private changes = new Map<string, Change>();

  constructor(private readonly parts: readonly ListPart[]) {}

  get size(): number {
    return this.parts.reduce((sum, { rows }) => sum + rows.size, 0);
  }

  rowOf(id: string): BoardRow | undefined {
    if (this.exceptions.has(id)) return this.exceptions.get(id);
    const { cluster, id: own } = splitId(id);
    return this.parts.find(({ place }) => !place.isOneOfSeveral || place.cluster === cluster)?.rows.get(own);
  }

  /** Call it as soon as the part's rows have changed. */
  note(part: ListPart, { updated, removed }: ListChanges): void {
    for (const [row, old] of updated) this.review(part, row.summary.id, old);
    for (const old of removed) this.review(part, old.summary.id, old);
  }

  /** For a part that has become stale or live. */
  noteAll(part: ListPart): void {
    for (const [id, row] of part.rows) this.review(part, id, row);
  }

  /** What has changed since it was last asked. */
  takeChanges(): ListChanges {
    const changes: ListChanges = { updated: [], removed: [] };
    for (const { before, after } of this.changes.values()) {
      if (after && after.json !== before?.json) changes.updated.push([after, before]);
      if (before && !after) changes.removed.push(before);
    }
    if (this.changes.size > 0) this.changes = new Map();
    return changes;
  }

  private review(part: ListPart, ownId: string, old: BoardRow | undefined): void {
    this.show(part, ownId, old);
    for (const other of this.parts) {
      const row = other === part ? undefined : other.rows.get(ownId);
      if (row?.summary.multiKueue) this.show(other, ownId, row);
    }
  }

  private show(part: ListPart, ownId: string, old: BoardRow | undefined): void {
    const id = old?.id ?? idAt(part.place, ownId);
    const row = part.rows.get(ownId);
    const after = row && asShown(this.parts, part, row);
    const { before } = this.changes.get(id) ?? { before: this.exceptions.has(id) ? this.exceptions.get(id) : old };
    this.changes.set(id, { before, after });
    if (after === row) this.exceptions.delete(id);
    else this.exceptions.set(id, after);
  }
}
