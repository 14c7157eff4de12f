import { type ReactNode, useMemo } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import type { Cause } from '@/lib/triage/causes';
import { filterJobs, type Filters } from '@/lib/triage/filters';
import { countGroups } from '@/lib/triage/groups';
import { wasteByNamespace } from '@/lib/triage/waste';
import { Counts } from './Counts';
import { WasteChart, WasteSentence } from './WasteChart';

interface Props {
  /** Undefined while they are not known. */
  jobs: JobSummary[] | undefined;
  filters: Filters;
  causes: Cause[];
  now: number;
}

/** Answers "what needs me?". The counts and the chart are filters, so each heeds every filter but its own. */
export function Overview({ jobs, filters, causes, now }: Props): ReactNode {
  const counts = useMemo(
    () => jobs && countGroups(filterJobs(jobs, { ...filters, show: undefined }, causes)),
    [jobs, filters, causes],
  );
  const waste = useMemo(
    () => jobs && wasteByNamespace(filterJobs(jobs, { ...filters, show: undefined, namespace: undefined }, causes), now),
    [jobs, filters, causes, now],
  );
  return (
    <section aria-label="Overview" className="shrink-0 border-b">
      <div className="flex sm:h-21">
        <Counts counts={counts} show={filters.show} />
        <WasteChart parts={waste} namespace={filters.namespace} />
      </div>
      <p className="-mt-1 h-7 truncate px-4 text-xs leading-5 text-muted sm:hidden">
        <WasteSentence parts={waste} />
      </p>
    </section>
  );
}
