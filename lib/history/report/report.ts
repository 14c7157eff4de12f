// The report, from each cluster's part of it.
import { sentencesOf, type NamedCluster } from '@/lib/api/clusters';
import { managersOf } from '@/lib/api/multikueue';
import type { Report } from '@/lib/api/report';
import { iso, SECOND } from '@/lib/model/time';
import type { Interval } from '@/lib/sources/dumps/recorded-run';
import { joinLists } from '@/lib/util/collections';
import { eachInSlices } from '@/lib/util/slices';
import type { ReportQuery } from './query';
import { Tally, type ReportEntry } from './tally';

const GAPS_LISTED = 20;

export interface ReportPart {
  place: NamedCluster;
  /** By this cluster's clock. */
  query: ReportQuery;
  entries: ReportEntry[];
  /** The times of the period that were not seen. */
  gaps: Interval[];
  notes: string[];
}

/** `seconds` is the time in which at least one cluster was not seen. */
function unseenIn(parts: readonly ReportPart[]): Report['unseen'] {
  const gaps = parts
    .flatMap(({ place, gaps }) =>
      gaps.map(([from, to]) => ({ from, to, cluster: place.isOneOfSeveral ? place.cluster : undefined })),
    )
    .sort((a, b) => a.from - b.from);
  let [unseenMs, countedUntil] = [0, -Infinity];
  for (const { from, to } of gaps) {
    unseenMs += Math.max(0, to - Math.max(from, countedUntil));
    countedUntil = Math.max(countedUntil, to);
  }
  const longest = gaps.toSorted((a, b) => b.to - b.from - (a.to - a.from)).slice(0, GAPS_LISTED);
  return {
    seconds: Math.round(unseenMs / SECOND),
    periods: gaps
      .filter((gap) => longest.includes(gap))
      .map(({ from, to, cluster }) => ({ from: iso(from), to: iso(to), cluster })),
  };
}

export async function reportOf(parts: readonly ReportPart[]): Promise<Report> {
  const [first] = parts;
  if (!first) throw new Error('A report has at least one cluster.');
  // A MultiKueue manager holds no GPU, and repeats the faults of its worker's copy.
  const managers = new Set(managersOf(joinLists(parts.map(({ entries }) => entries))).values());
  const tally = new Tally(first.query);
  for (const { entries, query } of parts)
    await eachInSlices(entries, (entry) => void (managers.has(entry) || tally.add(entry, query)));
  const named = parts.map(({ place, notes }) => ({ name: place.cluster, notes }));
  return { ...tally.figures(), unseen: unseenIn(parts), notes: sentencesOf(named, ({ notes }) => notes) };
}
