import type { ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { type Remark, REMARK_LOOKS, RemarkIcon } from '@/components/ui/states';
import type { ClusterSync, Sync } from '@/lib/api/stream';
import { ClusterContext } from '@/lib/browser/clock';
import type { JobList } from '@/lib/browser/feed';
import { lateSince, outdatedSince } from '@/lib/browser/job-list';
import { shortName } from '@/lib/judge/triage/clusters';
import { joined } from '@/lib/util/words';
import { formatExact, plural } from '@/lib/util/format';
import { useSession } from '@/lib/browser/session';

function Banner({ tone, icon, action, children }: Remark & { action?: ReactNode }): ReactNode {
  return (
    <div data-testid="banner" className={`flex shrink-0 items-start gap-2 border-b px-4 py-1.5 ${REMARK_LOOKS[tone].box}`}>
      <RemarkIcon tone={tone} icon={icon} />
      <div className="min-w-0 flex-1 wrap-anywhere [&_b]:font-semibold">{children}</div>
      {action}
    </div>
  );
}

function Folded({ summary, more, children }: { summary: ReactNode; more: string; children: ReactNode }): ReactNode {
  return (
    <details className="group">
      <summary className="list-none">
        {summary} <span className="link whitespace-nowrap group-open:hidden">{more}</span>
      </summary>
      <ul tabIndex={0} className="max-h-40 overflow-y-auto">
        {children}
      </ul>
    </details>
  );
}

function Age({ list }: { list: JobList }): ReactNode {
  const since = outdatedSince(list);
  if (!since) return null;
  return (
    <>
      {' '}
      This data was last up to date <RelativeTime time={since} ago />.
    </>
  );
}

function headlineOf({ state, isBusy }: Pick<Sync, 'state' | 'isBusy'>, cluster: string): string {
  return `${state !== 'stale' ? 'Still reading' : isBusy ? 'Trainwatch is behind' : 'No connection to'} ${cluster}.`;
}

function SyncBanner({ list, sync }: { list: JobList; sync: Sync }): ReactNode {
  const recorded = useSession()?.source === 'recorded';
  if (sync.clusters) return <ClusterBanner clusters={sync.clusters} jobs={list.jobs} />;
  if (sync.state === 'stale') {
    return (
      <Banner tone="warn" icon="clock">
        <b>{headlineOf(sync, 'the cluster')}</b>
        <Age list={list} /> {sync.problem}
      </Banner>
    );
  }
  if (sync.state === 'syncing') {
    return (
      <Banner tone={sync.problem ? 'warn' : 'accent'} icon="spinner">
        <b>Still reading the cluster.</b> Jobs and findings may be missing. {sync.problem}
      </Banner>
    );
  }
  if (sync.state === 'snapshot') {
    return (
      <Banner tone="accent" icon="file">
        <b>{recorded ? 'Example jobs, not a cluster.' : 'A dump, not a live cluster.'}</b>{' '}
        {recorded &&
          'Some are replayed incidents and some are made up. No cluster was found, and the sandbox’s programs are missing: the terminal says how to get them. '}
        {sync.since && `Ages are measured at ${formatExact(sync.since)}.`} {sync.problem}
      </Banner>
    );
  }
  return sync.problem && <Banner tone="warn">{sync.problem}</Banner>;
}

function ClusterTrouble({ cluster, jobs }: { cluster: ClusterSync; jobs: JobList['jobs'] }): ReactNode {
  const { name, state, since, problem } = cluster;
  if (state === 'live') return `${name}: ${problem}`;
  // One that was never read is stale too, since the server's start.
  const isShown = state === 'stale' && [...(jobs?.values() ?? [])].some((job) => job.cluster === name);
  return (
    <ClusterContext value={name}>
      <b>{headlineOf(cluster, name)}</b>{' '}
      {isShown && since ? (
        <>
          Its jobs are shown and counted as they were <RelativeTime time={since} ago />.
        </>
      ) : (
        'The list and the totals may lack its jobs.'
      )}{' '}
      {problem}
    </ClusterContext>
  );
}

/** One banner, however many clusters are in trouble. */
function ClusterBanner({ clusters, jobs }: { clusters: ClusterSync[]; jobs: JobList['jobs'] }): ReactNode {
  const troubled = clusters.filter(({ state, problem }) => state !== 'live' || problem);
  const [first, second] = troubled;
  if (!first) return null;
  const isStarting = troubled.every(({ state, problem }) => state === 'syncing' && !problem);
  const names = joined(troubled.map(({ name }) => shortName(name)));
  return (
    <Banner tone={isStarting ? 'accent' : 'warn'} icon={isStarting ? 'spinner' : 'clock'}>
      {second ? (
        <Folded summary={<b>Jobs and totals may be missing or out of date for {names}.</b>} more="Why">
          {troubled.map((cluster) => (
            <li key={cluster.name}>
              <ClusterTrouble cluster={cluster} jobs={jobs} />
            </li>
          ))}
        </Folded>
      ) : (
        <ClusterTrouble cluster={first} jobs={jobs} />
      )}
    </Banner>
  );
}

function Notes({ notes: [first, ...rest] }: { notes: string[] }): ReactNode {
  if (first === undefined) return null;
  return (
    <Banner tone="info">
      {rest.length === 0 ? (
        first
      ) : (
        <Folded summary={first} more={plural(rest.length, 'more note')}>
          {rest.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </Folded>
      )}
    </Banner>
  );
}

/** Explains why the page is incomplete or out of date, if it is. */
export function Banners({ list, onReconnect }: { list: JobList; onReconnect(): void }): ReactNode {
  const { link, sync } = list;
  const retry = (
    <Button size="sm" className="-my-0.5" onClick={onReconnect}>
      Try now
    </Button>
  );
  return (
    <>
      {link.state === 'lost' ? (
        <Banner tone="danger" icon="unplugged" action={retry}>
          <b>{link.problem}</b>
          <Age list={list} /> This page keeps trying.
        </Banner>
      ) : (
        sync && <SyncBanner list={list} sync={sync} />
      )}
      {lateSince(list) && (
        <Banner tone="warn" icon="clock" action={retry}>
          <b>Changes reach this page late.</b>
          <Age list={list} /> The Trainwatch server or the network is too busy.
        </Banner>
      )}
      {sync?.reclaimStopped && (
        <Banner tone="warn">
          <b>Automatic clean-up has stopped:</b> {sync.reclaimStopped}. Read the server’s log, fix the cause, and restart
          Trainwatch.
        </Banner>
      )}
      {sync?.notifyProblems && (
        <Banner tone="warn">
          <b>People may not be told of faults.</b> {sync.notifyProblems.join(' ')}
        </Banner>
      )}
      <Notes notes={sync?.notes ?? []} />
    </>
  );
}
