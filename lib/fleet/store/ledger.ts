// The entries of capacity and the queues. No verdict rests on them.
import type { Entry, Identified } from '@/lib/model/capacity/entries';
import { sharing } from '@/lib/util/sharing';

type EntryOf<Kind extends Entry['is']> = Extract<Entry, { is: Kind }>;

export class Ledger {
  /** Rises with each change. */
  version = 0;
  /** By kind, and then by uid. */
  private readonly kinds = new Map<Entry['is'], Map<string, Entry>>();
  private last?: Entry;

  all<Kind extends Entry['is']>(kind: Kind): EntryOf<Kind>[] {
    return [...(this.kinds.get(kind)?.values() ?? [])] as EntryOf<Kind>[];
  }

  get<Kind extends Entry['is']>(kind: Kind, uid: string): EntryOf<Kind> | undefined {
    return this.kinds.get(kind)?.get(uid) as EntryOf<Kind> | undefined;
  }

  put(entry: Entry): void {
    const own = this.kinds.get(entry.is) ?? new Map<string, Entry>();
    const old = own.get(entry.uid);
    // Those that are listed together are much alike.
    this.last = sharing(old ?? this.last, entry);
    if (this.last === old) return;
    this.kinds.set(entry.is, own.set(entry.uid, this.last));
    this.version += 1;
  }

  remove(uid: string): void {
    for (const own of this.kinds.values()) if (own.delete(uid)) this.version += 1;
  }

  removeWhere(isGone: (entry: Identified) => boolean): void {
    for (const own of this.kinds.values()) for (const entry of own.values()) if (isGone(entry)) this.remove(entry.uid);
  }
}
