const NOTHING: ReadonlySet<never> = new Set();

export class MultiMap<T> {
  private readonly sets = new Map<string, Set<T>>();

  get(key: string): ReadonlySet<T> {
    return this.sets.get(key) ?? NOTHING;
  }

  keys(): IterableIterator<string> {
    return this.sets.keys();
  }

  add(key: string, value: T): void {
    const set = this.sets.get(key);
    if (set) set.add(value);
    else this.sets.set(key, new Set([value]));
  }

  delete(key: string, value: T): void {
    const set = this.sets.get(key);
    if (set?.delete(value) && set.size === 0) this.sets.delete(key);
  }
}
