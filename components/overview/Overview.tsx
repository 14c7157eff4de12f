import { type ReactNode, useMemo, useState } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { JobList } from '@/lib/browser/feed';
import type { JobSet } from '@/lib/judge/triage/cause';
import { clusterOf, type Now } from '@/lib/judge/triage/clusters';
import { countJobs } from '@/lib/judge/triage/counts';
import { filterJobs, type Filters } from '@/lib/judge/triage/filters';
import { totalWaste, wasteBy, type WasteGrouping } from '@/lib/judge/triage/waste';
import { Counts } from './Counts';
import { Headline } from './Headline';
import { WasteBars, WasteSentence, WasteTotal } from './WasteChart';

interface Props {
  /** Undefined while they are not known. */
  jobs: JobSummary[] | undefined;
  filters: Filters;
  causes: JobSet[];
  now: Now;
  list: JobList;
  /** The one that Kubeflow has chosen. */
  namespace: string | undefined;
}

const GROUPINGS: WasteGrouping[] = ['namespace', 'cluster', 'team'];

/** Answers "what needs me?". The counts and the bars are filters, so each follows every filter but its own. */
export function Overview({ jobs, filters, causes, now, list, namespace }: Props): ReactNode {
  const [by, setBy] = useState<WasteGrouping>('namespace');
  const filtered = useMemo(() => jobs && filterJobs(jobs, { ...filters, show: undefined }, causes), [jobs, filters, causes]);
  const counts = useMemo(() => filtered && countJobs(filtered), [filtered]);
  const total = useMemo(() => filtered && totalWaste(wasteBy('namespace', filtered, now)), [filtered, now]);
  const wasting = useMemo(() => jobs?.filter(({ gpusWasted }) => gpusWasted > 0) ?? [], [jobs]);
  // The sentence on top ignores a search, and must not seem to contradict the total beside it.
  const whose = { cluster: filters.cluster, namespace: filters.namespace, owner: filters.owner, team: filters.team };
  const waste = { total, elsewhere: totalWaste(wasteBy('namespace', filterJobs(wasting, whose), now)).gpus - (total?.gpus ?? 0) };
  const parts = wasteBy(by, filterJobs(wasting, { ...filters, show: undefined, [by]: undefined }, causes), now);
  const offered = { namespace: true, cluster: wasting.some(clusterOf), team: wasting.some(({ team }) => team) };
  const next = GROUPINGS.slice(GROUPINGS.indexOf(by) + 1).find((grouping) => offered[grouping]) ?? 'namespace';
  const bars = { parts, by, chosen: filters[by], next, onRegroup: setBy };
  return (
    <section aria-label="Overview" className="shrink-0 border-b">
      {/* Its height is the same at every width, so that opening a job moves no row. */}
      <div className="flex not-short:h-23">
        <div className="flex min-w-0 flex-1 flex-col justify-center @max-2xl:not-short:gap-1 short:py-0.5">
          <Headline jobs={jobs} list={list} filters={filters} framedIn={namespace} now={now} />
          <Counts counts={counts} show={filters.show} />
        </div>
        <div className="flex items-center gap-3 border-l pr-3 pl-5 max-lg:hidden @max-4xl:hidden">
          <WasteTotal {...waste} />
          <WasteBars {...bars} className="w-80 @max-6xl:hidden" />
        </div>
      </div>
      <details className="-mt-1 px-4 text-xs text-muted lg:hidden">
        <summary className="h-7 truncate leading-6 not-short:pointer-coarse:h-9 not-short:pointer-coarse:leading-8">
          <WasteSentence {...waste} />
        </summary>
        <WasteBars {...bars} className="pb-2 text-ink" />
      </details>
    </section>
  );
}
