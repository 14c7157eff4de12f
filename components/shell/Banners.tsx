import type { ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { type Remark, REMARK_LOOKS, RemarkIcon } from '@/components/ui/states';
import type { Sync } from '@/lib/api/stream';
import type { JobList } from '@/lib/browser/feed';
import { outdatedSince } from '@/lib/browser/job-list';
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

function SyncBanner({ list, sync }: { list: JobList; sync: Sync }): ReactNode {
  const recorded = useSession()?.source === 'recorded';
  if (sync.state === 'stale') {
    return (
      <Banner tone="warn" icon="clock">
        <b>No connection to the cluster.</b>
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

function Notes({ notes: [first, ...rest] }: { notes: string[] }): ReactNode {
  if (first === undefined) return null;
  return (
    <Banner tone="info">
      {rest.length === 0 ? (
        first
      ) : (
        <details className="group">
          <summary className="list-none">
            {first} <span className="link whitespace-nowrap group-open:hidden">{plural(rest.length, 'more note')}</span>
          </summary>
          <ul tabIndex={0} className="max-h-40 overflow-y-auto">
            {rest.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </details>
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
