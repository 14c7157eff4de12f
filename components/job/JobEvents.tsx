import { type ReactNode, useState } from 'react';
import type { EventView, JobDetail } from '@/lib/api/jobs';
import { setView, useViewParam } from '@/lib/browser/view';
import { formatCount, plural } from '@/lib/util/format';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { RelativeTime } from '../ui/RelativeTime';
import { Empty, Forbidden } from '../ui/states';
import { useLogAccess } from './logs/access';
import { PodLink } from './PodLink';
import { SearchField } from './SearchField';

const PAGE = 200;

function EventRow({ job, event }: { job: JobDetail; event: EventView }): ReactNode {
  const { type, reason, message, object, source, count, firstAt, lastAt } = event;
  const pod = object.kind === 'Pod' ? job.pods.find(({ name }) => name === object.name) : undefined;
  return (
    <li className="grid grid-cols-[auto_minmax(0,1fr)_auto] items-baseline gap-x-2 border-b px-4 py-1.5">
      <Icon
        name={type === 'Warning' ? 'diamond' : 'ring'}
        label={type}
        className={`translate-y-0.5 ${type === 'Warning' ? 'text-warn' : 'text-faint'}`}
      />
      <div className="flex flex-wrap items-baseline gap-x-3 wrap-anywhere">
        <span className="font-medium">{reason}</span>
        <span className="text-muted">
          {object.kind} {pod ? <PodLink job={job} pod={pod} className="align-baseline!" /> : object.name}
        </span>
        {source && <span className="text-xs text-muted">from {source}</span>}
        {count > 1 && (
          <span className="text-xs text-muted">
            {formatCount(count)} times{firstAt && ', first '}
            <RelativeTime time={firstAt} ago />
          </span>
        )}
      </div>
      <RelativeTime time={lastAt ?? firstAt} ago className="text-xs text-muted" />
      <p className="col-span-2 col-start-2 whitespace-pre-wrap wrap-anywhere">{message}</p>
    </li>
  );
}

export function JobEvents({ job }: { job: JobDetail }): ReactNode {
  const search = useViewParam('eventSearch') ?? '';
  const warningsOnly = useViewParam('eventType') === 'Warning';
  const [limit, setLimit] = useState(PAGE);
  const isSnapshot = useLogAccess(job) === 'snapshot';

  if (job.hidden.includes('events')) {
    return <Forbidden title="Events are hidden">Seeing them needs the right to list events in {job.namespace}.</Forbidden>;
  }
  if (job.events.length === 0) {
    return (
      <Empty title="No Events">
        {isSnapshot
          ? 'The snapshot holds none for this job, its children or its pods.'
          : 'There is none for this job, its children or its pods. A cluster keeps an Event for an hour by default.'}
      </Empty>
    );
  }

  const wanted = search.trim().toLowerCase();
  const events = job.events.filter(
    ({ type, reason, message, object }) =>
      (!warningsOnly || type === 'Warning') &&
      `${reason} ${object.kind} ${object.name} ${message}`.toLowerCase().includes(wanted),
  );
  return (
    <>
      <div className="sticky top-0 z-10 flex flex-wrap items-center gap-2 border-b bg-canvas px-4 py-2">
        <SearchField
          aria-label="Filter the Events"
          placeholder="Filter"
          className="w-20 max-w-40 flex-1"
          value={search}
          onChange={(event) => setView({ eventSearch: event.target.value })}
        />
        <Button aria-pressed={warningsOnly} onClick={() => setView({ eventType: warningsOnly ? null : 'Warning' })}>
          {warningsOnly && <Icon name="check" />}
          Warnings only
        </Button>
        <span className="ml-auto text-xs text-muted">
          {plural(events.length, 'Event')}
          <span className="@max-md:hidden">, newest first</span>
        </span>
      </div>
      {events.length === 0 && <Empty title="No Event matches" />}
      <ol aria-label="Events">
        {events.slice(0, limit).map((event) => (
          <EventRow key={event.id} job={job} event={event} />
        ))}
      </ol>
      <div className="flex items-center gap-3 px-4 py-3 text-muted empty:hidden">
        {events.length > limit && <Button onClick={() => setLimit(limit + PAGE)}>Show older Events</Button>}
        {job.eventsLeftOut > 0 && <p>Left out: {plural(job.eventsLeftOut, 'older Event')}.</p>}
      </div>
    </>
  );
}
