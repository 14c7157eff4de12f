import { type ReactNode, useMemo, useState } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { JobSet } from '@/lib/judge/triage/cause';
import { clusterOf, type Now } from '@/lib/judge/triage/clusters';
import { countJobs } from '@/lib/judge/triage/counts';
import { filterJobs, type Filters } from '@/lib/judge/triage/filters';
import { totalWaste, wasteBy, type WasteGrouping } from '@/lib/judge/triage/waste';
import { Counts } from './Counts';
import { WasteBars, WasteSentence, WasteTotal } from './WasteChart';

interface Props {
  /** Undefined while they are not known. */
  jobs: JobSummary[] | undefined;
  filters: Filters;
  causes: JobSet[];
  now: Now;
}

const GROUPINGS: WasteGrouping[] = ['namespace', 'cluster', 'team'];

/** Answers "what needs me?". The counts and the bars are filters, so each follows every filter but its own. */
export function Overview({ jobs, filters, causes, now }: Props): ReactNode {
  const [by, setBy] = useState<WasteGrouping>('namespace');
  const filtered = useMemo(() => jobs && filterJobs(jobs, { ...filters, show: undefined }, causes), [jobs, filters, causes]);
  const counts = useMemo(() => filtered && countJobs(filtered), [filtered]);
  const total = useMemo(() => filtered && totalWaste(wasteBy('namespace', filtered, now)), [filtered, now]);
  const wasting = useMemo(() => jobs?.filter(({ gpusWasted }) => gpusWasted > 0) ?? [], [jobs]);
  const parts = wasteBy(by, filterJobs(wasting, { ...filters, show: undefined, [by]: undefined }, causes), now);
  const offered = { namespace: true, cluster: wasting.some(clusterOf), team: wasting.some(({ team }) => team) };
  const next = GROUPINGS.slice(GROUPINGS.indexOf(by) + 1).find((grouping) => offered[grouping]) ?? 'namespace';
  const bars = { parts, by, chosen: filters[by], next, onRegroup: setBy };
  return (
    <section aria-label="Overview" className="shrink-0 border-b">
      <div className="flex lg:h-21">
        <Counts counts={counts} show={filters.show} />
        <div className="flex min-w-0 flex-1 items-center gap-4 border-l pr-3 pl-5 max-lg:hidden @max-3xl:hidden">
          <WasteTotal total={total} />
          <WasteBars {...bars} className="ml-auto max-w-2xl flex-1 @max-5xl:hidden" />
        </div>
      </div>
      <details className="-mt-1 px-4 text-xs text-muted lg:hidden">
        <summary className="h-7 truncate leading-6 not-short:pointer-coarse:h-9 not-short:pointer-coarse:leading-8">
          <WasteSentence total={total} />
        </summary>
        <WasteBars {...bars} className="pb-2 text-ink" />
      </details>
    </section>
  );
}
