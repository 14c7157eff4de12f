import type { ReactNode } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { Icon } from '../../ui/Icon';
import { SEVERITY_LOOKS, StateBadge } from '../../ui/marks';
import { RelativeTime } from '../../ui/RelativeTime';

const WRONG = SEVERITY_LOOKS.disagreement;

function whyNone({ state }: JobDetail): string {
  if (state === 'Deleted') return 'The job is gone. Only its pods are left.';
  return state === 'Unknown' ? 'Its operator has written no status.' : 'Its status lists no conditions.';
}

export function Conditions({ job }: { job: JobDetail }): ReactNode {
  return (
    <>
      <p className="flex flex-wrap items-center justify-between gap-x-2">
        <StateBadge state={job.state} phase={job.phase} unverified={job.disagrees} className="font-semibold" />
        {job.disagrees && (
          <span className={`flex items-center gap-1 text-xs font-medium ${WRONG.tone}`}>
            <Icon name={WRONG.icon} size={12} />
            {WRONG.word}
          </span>
        )}
      </p>
      {job.conditions.length === 0 && <p className="mt-1 text-muted">{whyNone(job)}</p>}
      <ol aria-label="Conditions" className="mt-2 grid grid-cols-1 gap-2 empty:hidden">
        {job.conditions.map(({ type, status, reason, message, since }, position) => (
          <li
            key={position}
            className={`border-l-2 pl-2 wrap-anywhere ${status === 'False' ? 'border-dotted' : ''} border-line-strong`}
          >
            <p className="flex items-baseline gap-1.5">
              <span className={status === 'False' ? 'text-muted' : 'font-medium'}>{type}</span>
              <span className="text-xs text-muted">{status}</span>
              <RelativeTime time={since} className="ml-auto text-xs text-muted" />
            </p>
            {reason && <p className="text-xs text-muted">{reason}</p>}
            {message && <p className="text-xs text-muted">{message}</p>}
          </li>
        ))}
      </ol>
    </>
  );
}
