import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ClusterMenu } from '@/components/list/FilterMenu';
import { BadSearch, NoMatchNote } from '@/components/list/NoMatchNote';
import { SearchBox } from '@/components/list/SearchBox';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { StateBadge } from '@/components/ui/marks';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { Callout, Empty, ErrorState, Loading } from '@/components/ui/states';
import type { HistoryPage, PastSummary } from '@/lib/api/history';
import { getJson } from '@/lib/browser/api';
import { ClusterContext } from '@/lib/browser/clock';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { closeJob, setView, useViewParam } from '@/lib/browser/view';
import { clusterOf, onCluster } from '@/lib/judge/triage/clusters';
import { searchIn } from '@/lib/judge/triage/filters';
import { formatCount, plural } from '@/lib/util/format';
import { RECHECK_MS } from './records';
import { RunAnchor, runViewChange } from './RunAnchor';

const COLUMNS =
  'grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 px-4 @3xl:grid-cols-[minmax(0,2fr)_8rem_minmax(0,3fr)_6rem]';

function Row({ job, isOpen }: { job: PastSummary; isOpen: boolean }): ReactNode {
  const story = job.diagnosis?.message ?? job.findings.at(-1)?.message;
  return (
    <li className="border-b">
      <RunAnchor
        id={job.id}
        run={job.uid}
        aria-current={isOpen || undefined}
        className={cx(COLUMNS, 'min-h-8 py-1 -outline-offset-2', isOpen ? 'bg-accent-soft' : 'hover:bg-hover')}
      >
        <span className="truncate">
          <span className="text-muted">{job.namespace}/</span>
          <span className="font-medium">{job.name}</span>{' '}
          <span className="text-xs text-muted">{onCluster(job.kindLabel, clusterOf(job))}</span>
        </span>
        {/* No green dot for a job that was running: it no longer is. */}
        <StateBadge state={job.state} unverified={job.state !== 'Failed'} className="@max-3xl:justify-self-end" />
        <span title={story} className="truncate text-muted @max-3xl:text-xs">
          {story}
        </span>
        <span className="justify-self-end text-xs text-muted">
          <span className="sr-only">deleted </span>
          <RelativeTime time={job.goneAt} ago />
        </span>
      </RunAnchor>
    </li>
  );
}

export function DeletedPane({ namespace, openJob }: { namespace: string | undefined; openJob: string | undefined }): ReactNode {
  const q = useViewParam('q');
  const cluster = useViewParam('cluster');
  const openRun = useViewParam('run');
  const isOpen = ({ id, uid }: PastSummary): boolean => id === openJob && uid === openRun;
  const search = searchIn({ q });
  const problem = typeof search === 'string' ? search : undefined;
  const { data, error, refetch, hasNextPage, fetchNextPage, isFetchingNextPage } = useInfiniteQuery({
    queryKey: ['history', cluster, namespace, q],
    queryFn: ({ pageParam: after, signal }) => {
      const query = new URLSearchParams({
        ...(cluster && { cluster }),
        ...(namespace && { namespace }),
        ...(q && { q }),
        ...(after && { after }),
      });
      return getJson<HistoryPage>(`api/history?${query}`, signal);
    },
    enabled: !problem,
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    refetchInterval: RECHECK_MS,
  });
  const first = error || problem ? undefined : data?.pages[0];
  const jobs = first ? (data?.pages.flatMap((page) => page.jobs) ?? []) : [];
  const noMatch = first?.keptIn === 'folder' ? first.noMatch : undefined;
  function move(by: number): void {
    const job = jobs[Math.max(0, jobs.findIndex(isOpen) + by)];
    if (job) setView(runViewChange(job.id, job.uid));
  }
  useShortcuts({ j: () => move(1), k: () => move(-1), Escape: () => closeJob() });

  return (
    <section
      aria-label="Recently deleted"
      className={cx('@container flex min-w-0 flex-1 flex-col', openJob && 'max-lg:invisible')}
    >
      <div className="flex shrink-0 flex-wrap items-center gap-2 border-b py-2 pr-3 pl-2">
        <Button variant="ghost" onClick={() => closeJob({ view: null })}>
          <Icon name="chevronLeft" />
          Jobs
        </Button>
        <h2 className="mr-auto text-base font-semibold">Recently deleted</h2>
        <ClusterMenu />
        <SearchBox onDraft={() => {}} onLeaveSearch={() => {}} />
      </div>
      <div className="grid gap-2 p-3 empty:hidden">
        {first?.notes.map((note) => (
          <Callout key={note} tone="warn">
            {note}
          </Callout>
        ))}
      </div>
      <div aria-hidden className={cx(COLUMNS, 'eyebrow h-7 shrink-0 border-b @max-3xl:hidden')}>
        <span>Job</span>
        <span>Last state</span>
        <span>What happened</span>
        <span className="justify-self-end">Deleted</span>
      </div>
      <div className="relative min-h-0 flex-1 overflow-y-auto">
        {error && <ErrorState title="The history could not be read" error={error} onRetry={refetch} />}
        {problem && <BadSearch problem={problem} />}
        {!error && !problem && !first && <Loading>Reading the history…</Loading>}
        {noMatch && <NoMatchNote noMatch={noMatch} />}
        {first?.total === 0 && !noMatch && (
          <Empty title="No deleted job is recorded">
            {first.keptIn === 'nowhere'
              ? 'This server keeps no history.'
              : 'A job is listed here if Trainwatch saw it before it was deleted, and you may list its kind in its namespace.'}
          </Empty>
        )}
        <ul>
          {jobs.map((job) => (
            <ClusterContext key={`${job.id} ${job.uid}`} value={clusterOf(job)}>
              <Row job={job} isOpen={isOpen(job)} />
            </ClusterContext>
          ))}
        </ul>
        {first && hasNextPage && (
          <Button className="m-4" disabled={isFetchingNextPage} onClick={() => fetchNextPage()}>
            Show more
          </Button>
        )}
      </div>
      {first && (
        <p className="flex min-h-10 shrink-0 flex-wrap items-center justify-between gap-x-4 border-t px-4 py-1 text-xs text-muted">
          <span>
            {jobs.length < first.total && `${formatCount(jobs.length)} of `}
            {plural(first.total, 'job')}
          </span>
        </p>
      )}
    </section>
  );
}
