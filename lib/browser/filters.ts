import { useMemo, useSyncExternalStore } from 'react';
import { FILTER_NAMES, type Filters } from '@/lib/triage/filters';
import { setView, subscribeToView, viewParam } from './view';

function filtersAsText(draft: string | undefined): string {
  const valueOf = (name: string): string | undefined =>
    name === 'q' && draft !== undefined ? draft || undefined : viewParam(name);
  return JSON.stringify(Object.fromEntries(FILTER_NAMES.map((name) => [name, valueOf(name)])));
}

/** The list's filters, from the address and a search being typed. They keep their identity while the rest of the view changes. */
export function useFilters(draft: string | undefined): Filters {
  const text = useSyncExternalStore(
    subscribeToView,
    () => filtersAsText(draft),
    () => '{}',
  );
  return useMemo(() => JSON.parse(text) as Filters, [text]);
}

export function toggleFilter(name: keyof Filters, value: string): void {
  setView({ [name]: viewParam(name) === value ? null : value });
}

export function clearFilters(): void {
  setView(Object.fromEntries(FILTER_NAMES.map((name) => [name, null])));
}
