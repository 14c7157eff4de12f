// The rows that one person may see. It never waits: a row whose rights are under review stays as it was until they are known.
import { PODS } from '@/lib/model/objects/resources';
import { MultiMap } from '@/lib/util/multi-map';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import { caveatsFor, type Caveats } from './caveats';
import type { Denials } from './offer-rights';
import type { Recalled } from '@/lib/access/rights';
import { placeOf, type RowVariants } from './row-variants';
import { recalledSight } from './sight';
import { rowWithWait } from './with-wait';
import type { Viewer } from '@/lib/access/viewer';

export interface ListChanges {
  /** Each with the row that it replaces, if there was one. */
  updated: [row: BoardRow, old: BoardRow | undefined][];
  removed: BoardRow[];
}

export interface ListListener {
  /** A review has changed an answer for a namespace, or for all. `update` must be called. */
  onRights(namespace: string | undefined): void;
  /** No job of this kind is shown in this namespace, and none will be before the next `onRights` or `outdateAll`. */
  onClosed?(namespace: string, resource: string): void;
}

type Doubt = Exclude<Recalled, 'allowed' | 'denied'>;

export class VisibleList {
  readonly rows = new Map<string, BoardRow>();

  private readonly named: ReadonlySet<string>;
  private readonly rowCounts = new Map<string, number>();
  /** The namespaces in which an answer was neither a grant nor a denial. */
  private readonly doubtful = new MultiMap<string>();
  /** The namespaces whose rows must be projected again. Undefined among them is all. */
  private readonly outdated = new Set<string | undefined>([undefined]);
  /** The rows that may name other jobs, and so rest on rights in other namespaces. */
  private readonly naming = new Set<string>();
  private notes?: Caveats;
  private readonly unsubscribe: () => void;

  constructor(
    private readonly variants: RowVariants,
    private readonly viewer: Viewer,
    private readonly namespaces: readonly string[],
    private readonly listener: ListListener,
  ) {
    this.named = new Set(namespaces);
    this.unsubscribe = viewer.subscribe((namespace, use) => {
      if (use !== 'note') this.outdated.add(namespace);
      this.notes = undefined;
      listener.onRights(namespace);
    });
  }

  /** Some rows, or the notes, wait for a review. */
  get isWaiting(): boolean {
    return this.doubtful.get('asking').size > 0 || this.currentNotes().doubts.has('asking');
  }

  get caveats(): Caveats {
    const notes = this.currentNotes();
    return { ...notes, doubts: new Set([...notes.doubts, ...(this.doubtful.keys() as Iterable<Doubt>)]) };
  }

  /** Projects these rows again, and those whose rights have changed. */
  update(ids: Iterable<string> = []): ListChanges {
    const changes: ListChanges = { updated: [], removed: [] };
    for (const id of this.outdated.size > 0 ? new Set([...this.takeOutdated(), ...this.naming, ...ids]) : ids) {
      const row = this.variants.fleet.rows.get(id);
      const seen = row && this.project(row);
      if (seen !== 'asking') this.show(id, this.withWait(id, seen), changes);
    }
    return changes;
  }

  /** Makes the next `update` read every right again. The reviewer keeps up only those that are still read. */
  outdateAll(): void {
    this.outdated.add(undefined);
  }

  /** The installed kinds may have changed. */
  outdateNotes(): void {
    this.notes = undefined;
  }

  close(): void {
    this.unsubscribe();
  }

  private currentNotes(): Caveats {
    const { catalog } = this.variants.fleet.store;
    return (this.notes ??= caveatsFor(this.viewer, catalog, this.namespaces, [...this.rowCounts.keys()]));
  }

  private takeOutdated(): string[] {
    const { ids } = this.variants;
    const isAll = this.outdated.has(undefined);
    for (const doubt of [...this.doubtful.keys()])
      for (const namespace of this.doubtful.get(doubt))
        if (isAll || this.outdated.has(namespace)) this.doubtful.delete(doubt, namespace);
    const namespaces = isAll ? [...ids.keys()] : [...this.outdated];
    this.outdated.clear();
    return namespaces.flatMap((namespace = '') =>
      [...(ids.get(namespace)?.keys() ?? [])].flatMap((resource) => {
        // One answer settles all rows of a kind that the person cannot see and did not see before.
        const isSettled = !this.rowCounts.has(namespace) && this.recallKind(namespace, resource) !== 'allowed';
        return isSettled ? [] : [...(ids.get(namespace)?.get(resource) ?? [])];
      }),
    );
  }

  private recallKind(namespace: string, resource: string): Recalled {
    const isWanted = this.named.size === 0 || this.named.has(namespace);
    const answer = isWanted ? this.recall(this.variants.fleet.store.catalog.listedAs(resource), namespace) : 'denied';
    if (answer === 'denied' || answer === 'postponed') this.listener.onClosed?.(namespace, resource);
    return answer;
  }

  private project(row: BoardRow): BoardRow | 'asking' | undefined {
    const { namespace, resource } = row.summary;
    const isNamed = this.named.size > 0;
    const job = this.recallKind(namespace, resource);
    if (job !== 'allowed') return job === 'asking' ? job : undefined;

    const answers = row.restsOn.map((part) => this.recall(part, namespace));
    const hidden = row.restsOn.filter((_, index) => answers[index] !== 'allowed');
    if (answers.includes('asking')) return 'asking';
    const denials: Denials = [];
    let isAsking = false;
    for (const [action, rights] of hidden.includes(PODS.resource) ? [] : this.variants.rightsFor(row)) {
      const denial = this.viewer.recallDenial(rights, namespace, isNamed);
      isAsking ||= denial.isAsking;
      if (denial.denied) denials.push([action, denial.denied]);
    }
    if (!isAsking) return this.variants.variantOf(row, hidden, denials);
    this.doubtful.add('asking', namespace);
    return 'asking';
  }

  private withWait(id: string, row: BoardRow | undefined): BoardRow | undefined {
    const { surveyor, place } = this.variants.fleet;
    const wait = row && surveyor.waitOf(id);
    this.naming[wait?.block ? 'add' : 'delete'](id);
    return wait ? rowWithWait(row, wait, recalledSight(this.viewer), place) : row;
  }

  private recall(resource: string, namespace: string): Recalled {
    const answer = this.viewer.recall(resource, namespace, 'data', this.named.size > 0);
    if (answer !== 'allowed' && answer !== 'denied') this.doubtful.add(answer, namespace);
    return answer;
  }

  private show(id: string, row: BoardRow | undefined, changes: ListChanges): void {
    const old = this.rows.get(id);
    if (row) this.rows.set(id, row);
    if (row?.json === old?.json) return;
    if (row) changes.updated.push([row, old]);
    else if (old && this.rows.delete(id)) changes.removed.push(old);
    if (!row || !old) this.count(placeOf(id).namespace, row ? 1 : -1);
  }

  private count(namespace: string, step: 1 | -1): void {
    const before = this.rowCounts.get(namespace) ?? 0;
    if (before + step > 0) this.rowCounts.set(namespace, before + step);
    else this.rowCounts.delete(namespace);
    if (before === 0 || before + step === 0) this.notes = undefined;
  }
}
