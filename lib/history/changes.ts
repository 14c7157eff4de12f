import type { Member } from '@/lib/model/objects/types';

export interface Change<Item extends Member = Member> {
  old?: Item;
  fresh?: Item;
}

/** The store keeps each object, and their order, until it changes. So unless one has gone, this only compares references. */
export function changesBetween<Item extends Member>(before: readonly Item[], after: readonly Item[]): Change<Item>[] {
  const changes: Change<Item>[] = [];
  if (before === after) return changes;
  let found = 0;
  for (let index = 0; index < after.length; index++) {
    const old = before[found];
    const fresh = after[index];
    if (old === fresh) found += 1;
    else if (old?.uid === fresh?.uid) changes.push({ old: before[found++], fresh });
    else changes.push({ fresh });
  }
  if (found === before.length) return changes;
  const byUid = new Map<string, Change<Item>>(before.map((old) => [old.uid, { old }]));
  for (const fresh of after) byUid.set(fresh.uid, { old: byUid.get(fresh.uid)?.old, fresh });
  return [...byUid.values()].filter(({ old, fresh }) => old !== fresh);
}
