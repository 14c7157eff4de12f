import type { Searched } from '@/lib/judge/triage/search/no-match';
import { parseSearch, type Search } from '@/lib/judge/triage/search/search';
import { namespacesOf } from './requests';

/** A request's `q`, and what the search will not see. */
export interface AskedSearch {
  search: Search;
  limits: Omit<Searched, 'sync'>;
}

export function searchOf(query: URLSearchParams, { isLimited }: Pick<Searched, 'isLimited'>): AskedSearch | undefined {
  const search = parseSearch(query.getAll('q').join(' '));
  const clusters = [...new Set(query.getAll('cluster'))].filter(Boolean);
  return search.terms.length > 0 ? { search, limits: { namespaces: namespacesOf(query), clusters, isLimited } } : undefined;
}
