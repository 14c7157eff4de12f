// Each row as it looks with less than full rights. A variant is made once, for all who have the same rights.
import { parseJobId } from '@/lib/api/paths';
import type { Verdict } from '@/lib/judge/judge';
import { PODS } from '@/lib/model/objects/resources';
import { summaryOf } from '@/lib/judge/views/summary';
import type { Fleet } from '@/lib/fleet/fleet';
import { MultiMap } from '@/lib/util/multi-map';
import { rowWith, type BoardRow } from '@/lib/fleet/board/transitions';
import { resourcesIn } from '@/lib/fleet/verdicts';
import { rightsFor, withDenials, type Denials, type OfferRights } from './offer-rights';

interface Derived {
  rights?: OfferRights;
  variants?: Map<string, BoardRow | undefined>;
}

export function placeOf(id: string): { namespace: string; resource: string } {
  const [namespace = '', resource = ''] = id.split('/', 2);
  return { namespace, resource };
}

export class RowVariants {
  /** By namespace and then by resource. */
  readonly ids = new Map<string, MultiMap<string>>();
  /** Until the row is judged again. */
  private readonly derived = new Map<string, Derived>();

  constructor(readonly fleet: Fleet) {
    for (const id of fleet.rows.keys()) this.index(id, 'add');
    fleet.subscribe(({ judged, transitions }) => {
      for (const id of judged) this.derived.delete(id);
      for (const { id, gone } of transitions) this.index(id, gone ? 'delete' : 'add');
    });
  }

  /** The rights that the row's buttons need. */
  rightsFor({ summary: { id, actions } }: BoardRow): OfferRights {
    if (!Object.values(actions).some(({ offered }) => offered)) return [];
    const derived = this.derivedOf(id);
    const verdict = derived.rights ? undefined : this.verdictOf(id);
    return (derived.rights ??= verdict ? rightsFor(actions, verdict) : []);
  }

  /** Undefined if nothing of the row may be shown. */
  variantOf(row: BoardRow, hidden: readonly string[], denials: Denials): BoardRow | undefined {
    if (hidden.length + denials.length === 0) return row;
    const variants = (this.derivedOf(row.summary.id).variants ??= new Map());
    const key = JSON.stringify([hidden, denials]);
    if (!variants.has(key)) variants.set(key, this.make(row, hidden, denials));
    return variants.get(key);
  }

  private index(id: string, change: 'add' | 'delete'): void {
    const { namespace, resource } = placeOf(id);
    const byResource = this.ids.get(namespace) ?? new MultiMap<string>();
    byResource[change](resource, id);
    if (byResource.keys().next().done) this.ids.delete(namespace);
    else this.ids.set(namespace, byResource);
  }

  private make(row: BoardRow, hidden: readonly string[], denials: Denials): BoardRow | undefined {
    const arePodsHidden = hidden.includes(PODS.resource);
    if (arePodsHidden && row.summary.state === 'Deleted') return undefined;
    const verdict = hidden.length > 0 ? this.verdictWithout(row, hidden) : undefined;
    const seen = hidden.length > 0 ? verdict && summaryOf(verdict) : row.summary;
    if (seen?.id !== row.summary.id) return undefined;
    // Actions are decided from all objects, also those that this person may not see.
    const summary = arePodsHidden ? seen : { ...seen, actions: withDenials(row.summary.actions, denials) };
    return rowWith(row, summary, this.fleet.place);
  }

  private verdictWithout(row: BoardRow, hidden: readonly string[]): Verdict | undefined {
    const whole = this.verdictOf(row.summary.id);
    if (!whole) return undefined;
    // Something may have come since the row was judged, and the right to read that has not been reviewed.
    const unreviewed = resourcesIn(whole.subject, whole.reading?.context.signals).filter(
      (resource) => !row.restsOn.includes(resource),
    );
    return this.fleet.without(whole, [...hidden, ...unreviewed]);
  }

  private verdictOf(id: string): Verdict | undefined {
    const ref = parseJobId(id);
    return ref && this.fleet.verdictOf(ref);
  }

  private derivedOf(id: string): Derived {
    const derived = this.derived.get(id) ?? {};
    this.derived.set(id, derived);
    return derived;
  }
}
