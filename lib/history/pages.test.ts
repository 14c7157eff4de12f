import { expect, test } from 'vitest';
import { parseSearch } from '@/lib/judge/triage/search/search';
import { historyPage } from './pages';

test('a server that keeps no records is not certain that no deleted job matches', () => {
  const asked = { search: parseSearch('sft'), searched: { sync: { state: 'live', notes: [] } } };
  const pageOf = (keptIn) => historyPage([{ place: { cluster: 'prod' }, records: [], keptIn, notes: [] }], 10, undefined, asked);
  expect(['folder', 'nowhere'].map((keptIn) => pageOf(keptIn).noMatch.certain)).toEqual([true, false]);
});
