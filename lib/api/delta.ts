// The difference between two versions of some JSON, so that a change to a large job is as small as the change.
import { perObject } from '@/lib/util/per-object';

/** As for `Array.splice`. `start` counts in the old list. */
type Splice = [start: number, deleteCount: number, ...items: unknown[]];

export type Delta =
  /** Without `value`, the field is removed. */
  { value?: unknown } | { fields: Record<string, Delta> } | { splices: Splice[] };

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isFields = (value: unknown): value is Fields => isObject(value) && !Array.isArray(value);
const jsonOfObject = perObject((object: object) => JSON.stringify(object));
const jsonOf = (value: unknown): string => (isObject(value) ? jsonOfObject(value) : JSON.stringify(value));

/** One pass, which is quick for items that are the same objects as before. An item that moved is sent again. */
function splicesBetween(old: readonly unknown[], fresh: readonly unknown[]): Splice[] {
  const splices: Splice[] = [];
  let places: Map<string, number> | undefined;
  let next = 0;
  const spliceAtNext = (): Splice => {
    const last = splices.at(-1);
    if (last && last[0] + last[1] === next) return last;
    splices.push([next, 0]);
    return spliceAtNext();
  };
  const deleteUpTo = (end: number): void => {
    if (end > next) spliceAtNext()[1] += end - next;
    next = end;
  };
  for (const [index, item] of fresh.entries()) {
    if (next < old.length && (item === old[next] || jsonOf(item) === jsonOf(old[next]))) {
      next += 1;
      continue;
    }
    // An item that took another's place needs no search.
    const isReplaced = index + 1 < fresh.length && fresh[index + 1] === old[next + 1];
    const place = isReplaced ? -1 : ((places ??= new Map(old.map((one, at) => [jsonOf(one), at]))).get(jsonOf(item)) ?? -1);
    if (place < next) spliceAtNext().push(item);
    if (isReplaced) deleteUpTo(next + 1);
    if (place < next) continue;
    deleteUpTo(place);
    next += 1;
  }
  deleteUpTo(old.length);
  return splices;
}

/** Undefined if they are equal as JSON. */
export function deltaBetween(old: unknown, fresh: unknown): Delta | undefined {
  if (old === fresh) return undefined;
  if (Array.isArray(old) && Array.isArray(fresh)) {
    const splices = splicesBetween(old, fresh);
    return splices.length > 0 ? { splices } : undefined;
  }
  if (!isFields(old) || !isFields(fresh)) return { value: fresh };
  const [before, after] = [new Map(Object.entries(old)), new Map(Object.entries(fresh))];
  const changed = [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    const delta = deltaBetween(before.get(key), after.get(key));
    return delta ? [[key, delta] as const] : [];
  });
  return changed.length > 0 ? { fields: Object.fromEntries(changed) } : undefined;
}

/** It changes nothing in `old`, and the parts that stay are the same objects. */
export function withDelta<T>(old: T, delta: Delta): T {
  if ('splices' in delta) {
    let next = 0;
    const list = old as unknown[];
    const parts = delta.splices.flatMap(([start, deleteCount, ...items]) => {
      const kept = list.slice(next, start);
      next = start + deleteCount;
      return [kept, items];
    });
    return [...parts, list.slice(next)].flat() as T;
  }
  if (!('fields' in delta)) return delta.value as T;
  const fields = new Map(Object.entries(old as Fields));
  for (const [key, part] of Object.entries(delta.fields)) fields.set(key, withDelta(fields.get(key), part));
  return Object.fromEntries([...fields].filter(([, value]) => value !== undefined)) as T;
}
