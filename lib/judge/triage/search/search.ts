// The one search, for the page, history, the API and the commands. Give it only the rows that the person may see, as they go out.
import type { JobSummary } from '@/lib/api/jobs';
import type { NoMatch } from '@/lib/api/search';
import type { JobTest } from './fields';
import { termTest } from './match';
import { whyNoMatch, type Searched } from './no-match';
import { parseTerms, type Term } from './parse';

export interface Search {
  terms: (Term & { matches: JobTest })[];
  /** All its terms do. */
  matches: JobTest;
}

/** Throws `bad-request` for one that is too long or cannot be read. An empty one matches every job. */
export function parseSearch(text = ''): Search {
  const terms = parseTerms(text).map((term) => ({ ...term, matches: termTest(term) }));
  return { terms, matches: (job) => terms.every(({ matches }) => matches(job)) };
}

export function searchJobs<Job extends JobSummary>(
  jobs: readonly Job[],
  search: Search,
  searched: Searched,
): { jobs: Job[]; noMatch?: NoMatch } {
  const found = jobs.filter(search.matches);
  const isFruitless = found.length === 0 && search.terms.length > 0;
  return isFruitless ? { jobs: found, noMatch: whyNoMatch(jobs, search.terms, searched) } : { jobs: found };
}
