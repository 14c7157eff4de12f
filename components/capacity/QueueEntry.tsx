import type { ReactNode } from 'react';
import { type Column, Table } from '@/components/report/Table';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { Callout } from '@/components/ui/states';
import type { Queue, QueueQuota, Waiter } from '@/lib/api/capacity';
import { countOf, describeQuota, describeUnnamed } from '@/lib/judge/triage/capacity-words';
import { ordinal } from '@/lib/judge/triage/line';
import { formatCount, plural } from '@/lib/util/format';
import { Entry } from './Entry';
import { Holders, WorkloadName } from './Holders';
import { WasteLink } from './links';

function Quota({ quota }: { quota: QueueQuota }): ReactNode {
  const { flavor, resource, nominal, limit, used, borrowed } = quota;
  const whole = Math.max(used, nominal ?? limit ?? 0);
  return (
    <li>
      <p className="flex flex-wrap justify-between gap-x-4 tabular-nums">
        <span>{describeQuota(quota)}</span>{' '}
        <span className="text-xs leading-5 text-muted wrap-anywhere">{[flavor, resource].filter(Boolean).join(' · ')}</span>
      </p>
      {whole > 0 && (nominal ?? limit) !== undefined && (
        <div aria-hidden className="mt-1 flex h-2 gap-0.5 *:rounded-xs">
          {used > borrowed && <span className="bg-faint" style={{ flex: used - borrowed }} />}
          {borrowed > 0 && <span className="bg-accent" style={{ flex: borrowed }} />}
          {whole > used && <span className="border border-faint" style={{ flex: whole - used }} />}
        </div>
      )}
    </li>
  );
}

function WaiterCell(waiter: Waiter): ReactNode {
  const { job, position, notInLine, blockedByWaste } = waiter;
  return (
    <span className="flex gap-2">
      {position !== undefined && <span className="min-w-7 shrink-0 font-medium tabular-nums">{ordinal(position)}</span>}{' '}
      <span className="min-w-0">
        <WorkloadName {...waiter} /> {notInLine && <span className="block text-xs text-muted">{notInLine}</span>}
        {blockedByWaste && (
          <span className="block py-1 text-xs text-muted">
            <WasteLink waiter={job} blocked={blockedByWaste} />
          </span>
        )}
      </span>
    </span>
  );
}

const WAITERS: Column<Waiter>[] = [
  { title: 'Waiting', cell: WaiterCell },
  { title: 'For', isNumber: true, cell: ({ since }) => <RelativeTime time={since} className="text-muted" /> },
  {
    title: 'Priority',
    isNumber: true,
    cell: ({ priority, priorityClass }) => <span title={priorityClass}>{priority ?? priorityClass}</span>,
  },
  { title: 'GPUs', isNumber: true, cell: ({ gpus }) => formatCount(gpus) },
];

export function QueueEntry({ queue, isCurrent }: { queue: Queue; isCurrent: boolean }): ReactNode {
  const { system, name, cohort, stopped, quotas, holders, waiting, order } = queue;
  const unnamed = describeUnnamed(waiting);
  const waiters = countOf(waiting);
  return (
    <Entry
      name={name}
      aside={
        <>
          <p className="text-xs text-muted">
            {system}
            {cohort && ` · ${system === 'Kueue' ? 'cohort' : 'under'} ${cohort}`}
          </p>
          <p className={waiters > 0 ? 'mt-1 font-medium' : 'mt-1 text-muted'}>
            {waiters > 0 ? formatCount(waiters) : 'None'} waiting{!isCurrent && ' when last seen'}
          </p>
          {waiters > 0 && <p className="text-xs text-muted">{order}</p>}
        </>
      }
    >
      {stopped && <Callout tone="warn">{stopped}</Callout>}
      {quotas?.length ? (
        <ul aria-label="Quota" className="grid grid-cols-1 gap-2">
          {quotas.map((quota) => (
            <Quota key={`${quota.flavor} ${quota.resource}`} quota={quota} />
          ))}
        </ul>
      ) : (
        <p className="text-muted">{quotas ? 'It sets no GPU quota.' : 'Its quota is not known.'}</p>
      )}
      <div className="mt-1 grid grid-cols-1 items-start gap-x-8 gap-y-3 empty:hidden @xl:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]">
        <Holders title="Held by" listing={holders} />
        {waiters > 0 && (
          <div className="-mt-1.5 min-w-0 [&_tbody_tr:last-child]:border-b-0">
            {waiting.items.length > 0 && <Table label={`Waiting in ${name}`} columns={WAITERS} rows={waiting.items} />}
            {unnamed.map(({ words, gpus }) => (
              <p key={words} className="pt-1.5 text-muted">
                Waiting for {plural(gpus, 'GPU')}: {words}
              </p>
            ))}
          </div>
        )}
      </div>
    </Entry>
  );
}
