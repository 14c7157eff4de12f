// `--search`, for `check`.
import { CAUSES } from '@/lib/api/diagnosis';
import { codesNamed, type FieldName } from '@/lib/judge/triage/search/fields';
import { findingsNamedBy } from '@/lib/judge/triage/search/unsampled';
import { parseSearch, type Search } from '@/lib/judge/triage/search/search';
import { joined } from '@/lib/util/words';
import { usageError, type Flags } from './flags';

export const SEARCH_FLAG = {
  value: 'QUERY',
  short: 'q',
  repeats: true,
  help: 'Only jobs that match, as in the search box of the page: "state=failed team=vision", or the name of a pod.',
  noVariable: true,
};

/** A script whose search can never match would pass for ever, so a finding or cause that does not exist is refused. */
export function searchOf(flags: Flags<'search'>): Search {
  const search = parseSearch(flags.list('search').join(' '));
  for (const { field, values } of search.terms) {
    const wrong = (field === 'finding' || field === 'cause') && values.find((value) => codesNamed(field, value).length === 0);
    if (!wrong) continue;
    const help = field === 'cause' ? `The causes are ${joined(CAUSES)}.` : "Give a finding's code, such as training-stalled.";
    throw usageError(`There is no ${field} called "${wrong}". ${help} For a label, write label:${field}=VALUE.`);
  }
  return search;
}

const FIXED_FIELDS: readonly (FieldName | undefined)[] = [
  'cluster',
  'namespace',
  'name',
  'kind',
  'owner',
  'team',
  'sweep',
  'pod',
];

/** The terms whose answer no log can change. */
export function fixedPartOf(search: Search): Search {
  const terms = search.terms.filter(({ field }) => FIXED_FIELDS.includes(field));
  return { terms, matches: (job) => terms.every(({ matches }) => matches(job)) };
}

/** The codes of the findings that it asks for by name. */
export const findingsAskedBy = ({ terms }: Search): string[] => terms.flatMap(findingsNamedBy);
