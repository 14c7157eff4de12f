import type { ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { Empty, Forbidden, Loading, Placeholder } from '@/components/ui/states';
import type { JobList } from '@/lib/browser/feed';
import { clearFilters, replaceFilters } from '@/lib/browser/filters';
import { freshnessOf, isCurrent, isPartlyCurrent, laggingIn } from '@/lib/browser/job-list';
import { useClusterNames, useHasHistory, useSession } from '@/lib/browser/session';
import { closeJob, setView } from '@/lib/browser/view';
import { joined } from '@/lib/util/words';
import { plural } from '@/lib/util/format';
import { type Filters, hasFilters, searchIn } from '@/lib/judge/triage/filters';
import { whyNoRows } from '@/lib/judge/triage/hidden-matches';
import { BadSearch, NoMatchNote } from './NoMatchNote';

/** Says why the list is empty. Only a whole, current picture may say that nothing is wrong. */
export function NoRows({
  list,
  total,
  filters,
  namespace,
}: {
  list: JobList;
  /** Of the chosen cluster, before any other filter. */
  total: number;
  filters: Filters;
  namespace: string | undefined;
}): ReactNode {
  const freshness = freshnessOf(list);
  const clusters = useClusterNames();
  const where = `${namespace ? ` in ${namespace}` : ''}${filters.cluster ? ` on ${filters.cluster}` : ''}`;
  const partial = Boolean(list.sync?.notes.length || list.sync?.problem);
  const clear = <Button onClick={clearFilters}>Show all jobs</Button>;
  const session = useSession();
  const hasHistory = useHasHistory();
  const search = searchIn(filters);
  if (typeof search === 'string') return <BadSearch problem={search} />;
  const noMatch = whyNoRows([...(list.jobs?.values() ?? [])], search, filters, {
    sync: isCurrent(freshness) && list.sync ? list.sync : { state: 'stale', notes: [] },
    isLimited: session?.limited,
    namespaces: namespace ? [namespace] : [],
    clusters: filters.cluster ? [filters.cluster] : [],
  });
  const ways =
    noMatch?.reason === 'filters' ? (
      <Button onClick={() => replaceFilters({ q: filters.q })}>Remove the other filters</Button>
    ) : (
      <>
        {clear}
        {namespace && <Button onClick={() => setView({ scope: 'all' }, { push: true })}>Search all my namespaces</Button>}
        {hasHistory && <Button onClick={() => closeJob({ view: 'deleted' })}>Search deleted jobs</Button>}
      </>
    );
  const explained = noMatch?.reason === 'no-jobs' ? undefined : noMatch;

  if (clusters && filters.cluster && !clusters.includes(filters.cluster)) {
    return <Placeholder icon="question" title={`This server shows no cluster called ${filters.cluster}`} action={clear} />;
  }
  if (isPartlyCurrent(list) && !isCurrent(freshness)) {
    return (
      <Placeholder
        icon="question"
        tone="bg-warn-soft text-warn"
        title={`Not known for ${joined(laggingIn(list).map(({ name }) => name))}`}
        action={explained ? ways : total > 0 && clear}
      >
        {explained?.message ?? `${total > 0 ? 'No job matches' : 'No job is seen'} in the clusters that are live.`}
      </Placeholder>
    );
  }
  if (total === 0 && freshness === 'connecting') return <Loading>Connecting…</Loading>;
  if (total === 0 && freshness === 'syncing') return <Loading>Reading jobs and pods…</Loading>;
  if (!isCurrent(freshness)) {
    return (
      <Placeholder
        icon="question"
        tone="bg-warn-soft text-warn"
        title="Not known"
        action={explained ? ways : (total > 0 || filters.cluster) && clear}
      >
        {explained
          ? `${explained.message} The list is not up to date.`
          : total > 0
            ? 'No job matched when the data was last up to date.'
            : 'There may be jobs: Trainwatch cannot tell at the moment.'}
      </Placeholder>
    );
  }
  if (total === 0 && list.sync?.forbidden) {
    return (
      <Forbidden title={`You may not see the jobs${where}`}>
        Ask the namespace’s owner, or an administrator, for a role that may list them.
      </Forbidden>
    );
  }
  if (explained) return <NoMatchNote noMatch={explained} action={ways} />;
  if (total === 0) {
    return (
      <Empty title={`No training jobs${partial ? ' that Trainwatch can see' : ''}${where}`} action={noMatch && ways}>
        {partial ? 'The note above says what is missing.' : freshness === 'live' && 'A job shows here as soon as it is created.'}
      </Empty>
    );
  }
  if (filters.show === 'faults' && !hasFilters({ ...filters, show: undefined, cluster: undefined }) && !partial) {
    return (
      <Placeholder icon="check" tone="bg-ok-soft text-ok" title="No job needs attention" action={clear}>
        No failure, warning or wrong status in {plural(total, 'job')}
        {filters.cluster && ` on ${filters.cluster}`}.
      </Placeholder>
    );
  }
  return <Placeholder icon="search" title="No job matches these filters" action={clear} />;
}
