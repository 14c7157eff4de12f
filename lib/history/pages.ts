// A page of the history, from what was found in each cluster's.
import { idAt, placed, sentencesOf, type NamedCluster } from '@/lib/api/clusters';
import type { HistoryPage, PastSummary } from '@/lib/api/history';
import type { JobSummary } from '@/lib/api/jobs';
import type { Searched } from '@/lib/judge/triage/search/no-match';
import { searchJobs, type Search } from '@/lib/judge/triage/search/search';
import type { RecordHead } from '@/lib/sources/dumps/record';
import { joinLists } from '@/lib/util/collections';

export interface Found extends Pick<HistoryPage, 'keptIn' | 'notes'> {
  /** A row is cut by rights, and is made only for a search or if it is on the page. */
  records: { head: RecordHead; row(): JobSummary }[];
}

/** Text order is the order of deletion. */
const cursorOf = (place: NamedCluster, { goneAt, job, uid }: RecordHead): string =>
  `${goneAt}_${job.createdAt ?? ''}_${idAt(place, uid)}`;

export function historyPage(
  parts: readonly (Found & { place: NamedCluster })[],
  limit: number,
  after?: string,
  asked?: { search: Search; searched: Searched },
): HistoryPage {
  const notes = sentencesOf(
    parts.map(({ place, notes }) => ({ name: place.cluster, notes })),
    ({ notes }) => notes,
  );
  const all = joinLists(
    parts.map(({ place, records }) => records.map((record) => ({ record, place, cursor: cursorOf(place, record.head) }))),
  );
  const rows = asked ? all.map(({ record, place }) => placed(place, record.row())) : [];
  // Where nothing is recorded, no match says nothing about the jobs that were deleted.
  const isLimited = asked?.searched.isLimited || parts.some(({ keptIn }) => keptIn === 'nowhere');
  const result =
    asked &&
    searchJobs(rows, asked.search, {
      ...asked.searched,
      isLimited,
      sync: { ...asked.searched.sync, notes },
      noun: 'deleted job',
    });
  const matching = new Set<JobSummary | undefined>(result?.jobs);
  const found = result ? all.filter((_, index) => matching.has(rows[index])) : all;
  const rest = found.filter(({ cursor }) => !after || cursor < after).sort((a, b) => (a.cursor < b.cursor ? 1 : -1));
  return {
    jobs: rest.slice(0, limit).map(({ record: { head, row }, place }): PastSummary => {
      const { uid, asOf, goneAt } = head;
      return { ...placed(place, row()), uid, asOf, goneAt };
    }),
    total: found.length,
    next: rest.length > limit ? rest[limit - 1]?.cursor : undefined,
    keptIn: parts.some(({ keptIn }) => keptIn === 'folder') ? 'folder' : 'nowhere',
    notes,
    noMatch: result?.noMatch,
  };
}
