import { useMemo, useSyncExternalStore } from 'react';
import { FILTER_NAMES, type Filters } from '@/lib/triage/filters';
import { setView, subscribeToView, viewParam } from './view';

function filtersAsText(): string {
  return JSON.stringify(Object.fromEntries(FILTER_NAMES.map((name) => [name, viewParam(name)])));
}

/** The list's filters, from the address. They keep their identity while the rest of the view changes. */
export function useFilters(): Filters {
  const text = useSyncExternalStore(subscribeToView, filtersAsText, () => '{}');
  return useMemo(() => JSON.parse(text) as Filters, [text]);
}

export function toggleFilter(name: keyof Filters, value: string): void {
  setView({ [name]: viewParam(name) === value ? null : value });
}

export function clearFilters(): void {
  setView(Object.fromEntries(FILTER_NAMES.map((name) => [name, null])));
}
