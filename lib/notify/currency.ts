// Since when the data behind a fault has been live. One broken watch holds up only the jobs that rest on it.
import { parseJobId } from '@/lib/api/paths';
import type { Fleet } from '@/lib/fleet/fleet';
import { resourcesBehind } from '@/lib/model/catalog';
import type { Ms } from '@/lib/model/objects/types';
import type { Fault } from './fault';

export class Currency {
  /** When each resource was first live again. Infinity while it is stale. */
  private readonly byResource = new Map<string, Ms>();
  private ofAll = Infinity;

  constructor(private readonly fleet: Fleet) {}

  /** Returns whether something has become live. */
  update(now: Ms): boolean {
    const stale = this.fleet.staleResources();
    if (!stale) {
      this.ofAll = Infinity;
      return false;
    }
    const back = [...this.byResource].filter(([resource, since]) => since === Infinity && !stale.includes(resource));
    for (const [resource] of back) this.byResource.set(resource, now);
    for (const resource of stale) this.byResource.set(resource, Infinity);
    if (this.ofAll < Infinity) return back.length > 0;
    this.ofAll = now;
    return true;
  }

  /** Infinity while it is stale. */
  liveSince({ rowId, restsOn }: Fault): Ms {
    if (this.byResource.size === 0 || this.ofAll === Infinity) return this.ofAll;
    const kind = this.fleet.store.catalog.kindOfRow(parseJobId(rowId)?.resource ?? '');
    const resources = kind ? [...resourcesBehind(kind), ...restsOn] : [...this.byResource.keys()];
    return Math.max(this.ofAll, ...resources.map((resource) => this.byResource.get(resource) ?? 0));
  }
}
