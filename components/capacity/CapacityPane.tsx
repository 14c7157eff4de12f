import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ClusterMenu } from '@/components/list/FilterMenu';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { Callout, ErrorState, Loading } from '@/components/ui/states';
import type { CapacityReply, ClusterCapacity, Queue } from '@/lib/api/capacity';
import { getJson, httpStatusOf, withTimeout } from '@/lib/browser/api';
import { ClusterContext } from '@/lib/browser/clock';
import type { JobList } from '@/lib/browser/feed';
import { freshnessOf, isCurrent, listIn } from '@/lib/browser/job-list';
import { useClusterNames } from '@/lib/browser/session';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { closeJob, useViewParam } from '@/lib/browser/view';
import { countOf } from '@/lib/judge/triage/capacity-words';
import { onCluster } from '@/lib/judge/triage/clusters';
import { ModelEntry } from './ModelEntry';
import { QueueEntry } from './QueueEntry';

const REFRESH_MS = 5000;
const TIMEOUT_MS = 15_000;

type Shown = ClusterCapacity & { isCurrent: boolean };

const withWaitersFirst = (a: Queue, b: Queue): number => Math.sign(countOf(b.waiting)) - Math.sign(countOf(a.waiting));

function Freshness({ cluster: { sync, at, models, queues } }: { cluster: Shown }): ReactNode {
  if (sync.state === 'syncing') return 'Still being read';
  if (models.length + queues.length === 0) return 'No connection';
  return (
    <>
      Last seen <RelativeTime time={sync.since ?? at} ago />
    </>
  );
}

function ClusterSection({ title, cluster, children }: { title: string; cluster: Shown; children: ReactNode }): ReactNode {
  const heading = onCluster(title, useClusterNames() && cluster.name);
  return (
    <ClusterContext value={cluster.name}>
      <section aria-label={heading}>
        <div className="flex flex-wrap items-baseline gap-x-3 border-b border-line-strong pb-1.5">
          <h3 className="min-w-0 text-base font-semibold wrap-anywhere">{heading}</h3>
          {!cluster.isCurrent && (
            <p className="text-xs font-medium text-warn">
              <Freshness cluster={cluster} />
            </p>
          )}
        </div>
        <div className={cx(!cluster.isCurrent && 'grayscale')}>{children}</div>
      </section>
    </ClusterContext>
  );
}

/** The GPUs of all clusters come before any queue, so that they can be compared. */
function Clusters({ clusters }: { clusters: Shown[] }): ReactNode {
  return (
    <>
      {clusters.map((cluster) => (
        <ClusterSection key={cluster.name} title="GPUs" cluster={cluster}>
          {cluster.models.map((model, place) => (
            <ModelEntry key={`${model.model} ${model.resource} ${place}`} model={model} isCurrent={cluster.isCurrent} />
          ))}
          {cluster.models.length === 0 && (
            <p className="mt-3 text-muted">{cluster.isCurrent ? 'No GPU is seen.' : 'Its GPUs and queues are not known.'}</p>
          )}
          {cluster.notes.length > 0 && (
            <div className="mt-3">
              <Callout tone="info">{cluster.notes.join(' ')}</Callout>
            </div>
          )}
        </ClusterSection>
      ))}
      {clusters
        .filter(({ queues }) => queues.length > 0)
        .map((cluster) => (
          <ClusterSection key={cluster.name} title="Queues" cluster={cluster}>
            {cluster.queues.toSorted(withWaitersFirst).map((queue) => (
              <QueueEntry key={`${queue.system} ${queue.name}`} queue={queue} isCurrent={cluster.isCurrent} />
            ))}
          </ClusterSection>
        ))}
    </>
  );
}

export function CapacityPane({ list, openJob }: { list: JobList; openJob: string | undefined }): ReactNode {
  const chosen = useViewParam('cluster');
  const url = `api/capacity${chosen ? `?${new URLSearchParams({ cluster: chosen })}` : ''}`;
  const { data, error, refetch } = useQuery({
    queryKey: ['capacity-page', chosen],
    queryFn: ({ signal }) =>
      withTimeout(TIMEOUT_MS, (timeout) => getJson<CapacityReply>(url, AbortSignal.any([signal, timeout]))),
    // A cluster that is still being read has its figures in a moment.
    refetchInterval: ({ state }) =>
      state.data?.clusters.some(({ sync }) => sync.state === 'syncing' && !sync.problem) ? 1000 : REFRESH_MS,
    refetchOnWindowFocus: true,
    gcTime: 0,
  });
  const isRefused = httpStatusOf(error) >= 400 && httpStatusOf(error) < 500;
  const clusters = (isRefused ? undefined : data)?.clusters.map((cluster): Shown => ({
    ...cluster,
    isCurrent: !error && isCurrent(cluster.sync.state) && isCurrent(freshnessOf(listIn(list, cluster.name))),
  }));
  useShortcuts({ Escape: () => closeJob() });

  return (
    <section aria-label="Capacity" className={cx('@container flex min-w-0 flex-1 flex-col', openJob && 'max-lg:invisible')}>
      <div className="flex shrink-0 items-center gap-2 border-b py-2 pr-3 pl-2">
        <Button variant="ghost" onClick={() => closeJob({ view: null })}>
          <Icon name="chevronLeft" />
          Jobs
        </Button>
        <h2 className="mr-auto text-base font-semibold">Capacity</h2>
        <ClusterMenu />
      </div>
      <div tabIndex={0} className="relative min-h-0 flex-1 overflow-y-auto -outline-offset-2">
        {!clusters && error && <ErrorState title="The capacity could not be read" error={error} onRetry={refetch} />}
        {!clusters && !error && <Loading>Counting the GPUs…</Loading>}
        {clusters && (
          <div className="mx-auto grid max-w-6xl grid-cols-1 gap-7 p-4">
            {error && (
              <Callout tone="warn" icon="unplugged" role="alert">
                <b className="font-semibold">This may be out of date.</b> {error.message}
              </Callout>
            )}
            <Clusters clusters={clusters} />
          </div>
        )}
      </div>
    </section>
  );
}
