const isPlain = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/**
 * Returns `old` if the two are equal. Otherwise it returns `fresh`, in which each part that is equal is now the old one.
 * It works in place: React Query's `replaceEqualDeep` makes copies, which V8 keeps in a larger and slower form.
 */
export function sharing<T>(old: unknown, fresh: T): T {
  if (old === fresh) return old as T;
  if (!isPlain(old) || !isPlain(fresh) || Array.isArray(old) !== Array.isArray(fresh)) return fresh;
  const parts: Record<string, unknown> = fresh;
  const keys = Object.keys(parts);
  let isEqual = keys.length === Object.keys(old).length;
  for (const key of keys) {
    if (Object.hasOwn(old, key) && (parts[key] = sharing(old[key], parts[key])) === old[key]) continue;
    isEqual = false;
  }
  return isEqual ? (old as T) : fresh;
}
