// One cluster's changes and state, as all audiences share them.
import { isDeepStrictEqual } from 'node:util';
import type { Viewer } from '@/lib/access/viewer';
import type { Sync } from '@/lib/api/stream';
import type { Fleet } from '@/lib/fleet/fleet';
import type { Projections } from '../seen/projection';
import { Readers } from './readers';

export interface Streamed {
  fleet: Fleet;
  projections: Projections;
}

export class Feed<Reader> {
  readonly readers = new Readers<Reader>();
  /** By whether it leaves out the names of namespaces. */
  private readonly syncs = new Map<boolean, Sync>();
  /** The ids of rows that were touched, of which the viewers have not been told. */
  private readonly untold = new Set<string>();

  constructor(readonly cluster: Streamed) {}

  touch(ids: Iterable<string>): void {
    for (const id of ids) this.untold.add(id);
  }

  /** The touched ids that concern each reader. */
  takeShares(): Map<Reader, string[]> {
    const shares = this.readers.share(this.untold);
    this.untold.clear();
    return shares;
  }

  /** The same object for as long as nothing in it changes. */
  syncFor({ person }: Viewer): Sync {
    const hidesNamespaces = person !== undefined;
    const sync = this.syncs.get(hidesNamespaces) ?? this.cluster.fleet.sync(hidesNamespaces);
    this.syncs.set(hidesNamespaces, sync);
    return sync;
  }

  refreshSyncs(): void {
    for (const [hidesNamespaces, old] of this.syncs) {
      const sync = this.cluster.fleet.sync(hidesNamespaces);
      if (!isDeepStrictEqual(sync, old)) this.syncs.set(hidesNamespaces, sync);
    }
  }
}
