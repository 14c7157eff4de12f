import { useMemo, useSyncExternalStore } from 'react';
import { FILTER_NAMES, type Filters } from '@/lib/judge/triage/filters';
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

/** Back returns to the filters before. */
export function setFilters(filters: Filters): void {
  setView(filters, { push: true });
}

export function toggleFilter(name: keyof Filters, value: string): void {
  setFilters({ [name]: viewParam(name) === value ? undefined : value });
}

export function replaceFilters(filters: Filters): void {
  setFilters(Object.fromEntries(FILTER_NAMES.map((name) => [name, filters[name]])));
}

export function clearFilters(): void {
  replaceFilters({});
}
