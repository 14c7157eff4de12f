// Why the page's list is empty, when it has a search and perhaps other filters too.
import type { JobSummary } from '@/lib/api/jobs';
import type { NoMatch } from '@/lib/api/search';
import { plural } from '@/lib/util/format';
import { joined } from '@/lib/util/words';
import { COUNT_WORDS, COUNTS } from './counts';
import { FILTER_NAMES, filterJobs, type Filters } from './filters';
import type { Searched } from './search/no-match';
import { searchJobs, type Search } from './search/search';

function inWords(name: keyof Filters, value = ''): string {
  const count = COUNTS.find((one) => one === value);
  if (name !== 'show') return `${name}: ${value}`;
  return count ? COUNT_WORDS[count].label : value === 'faults' ? 'Needs attention' : `show: ${value}`;
}

/** No job passes all of `filters`. Undefined if the search has no term. */
export function whyNoRows(
  jobs: readonly JobSummary[],
  search: Search,
  filters: Filters,
  searched: Searched,
): NoMatch | undefined {
  if (search.terms.length === 0) return undefined;
  const { jobs: matching, noMatch } = searchJobs(jobs, search, searched);
  if (noMatch) return noMatch;
  const passing = (some: Filters): number => filterJobs(matching, some).length;
  // What the other filters leave, only `cause` can have hidden.
  const hides = (name: keyof Filters): boolean =>
    name === 'cause' ? passing({ ...filters, cause: undefined }) > 0 : passing({ [name]: filters[name] }) < matching.length;
  const hiding = FILTER_NAMES.filter((name) => filters[name] && hides(name)).map((name) => `“${inWords(name, filters[name])}”`);
  if (hiding.length === 0) return undefined;
  const [one, several] = [matching.length === 1, hiding.length > 1];
  const hide = `the filter${several ? 's' : ''} ${joined(hiding)} hide${several ? '' : 's'} ${one ? 'it' : 'them'}`;
  const message = `${plural(matching.length, 'job')} ${one ? 'matches' : 'match'} the search, but ${hide}.`;
  return { reason: 'filters', terms: [], certain: false, message, notes: [] };
}
