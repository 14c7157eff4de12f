export function groupBy<T, Key = string>(things: readonly T[], keyOf: (thing: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const thing of things) {
    const key = keyOf(thing);
    const group = groups.get(key);
    if (group) group.push(thing);
    else groups.set(key, [thing]);
  }
  return groups;
}

/** Of those with one key, the last. */
export function distinct<T>(things: readonly T[], keyOf: (thing: T) => string): T[] {
  return [...new Map(things.map((thing) => [keyOf(thing), thing])).values()];
}

/** For keys that come from a cluster: in a plain object, `constructor` and `__proto__` would find something. */
export function tableOf<T>(entries: Record<string, T>): Partial<Record<string, T>> {
  return Object.assign(Object.create(null) as Record<string, T>, entries);
}

/** As `flatMap` for none or one, which is many times slower. That shows in a job of thousands of pods. */
export function mapDefined<T, U>(things: readonly T[], change: (thing: T) => U | undefined): U[] {
  const changed: U[] = [];
  for (const thing of things) {
    const one = change(thing);
    if (one !== undefined) changed.push(one);
  }
  return changed;
}

/** As `flat`, which is many times slower. */
export const joinLists = <T>(lists: readonly (readonly T[])[]): T[] => ([] as T[]).concat(...lists);

export const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);
