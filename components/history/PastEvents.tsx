import type { ReactNode } from 'react';
import { FindingLink } from '@/components/ui/FindingLink';
import { actionBySlug, ACTIONS } from '@/lib/api/actions';
import type { PastJob } from '@/lib/api/history';
import { formatDuration, formatExact } from '@/lib/util/format';

/** The findings that a job had and the actions that were run on it, oldest first. */
export function PastEvents({ job }: { job: PastJob }): ReactNode {
  const findings = job.findingHistory.map(({ code, message, since, endedAt }) => ({
    at: since,
    what: (
      <>
        {message}{' '}
        <span className="text-xs text-muted">
          {endedAt && `It lasted ${formatDuration(Date.parse(endedAt) - Date.parse(since))}. `}
          <FindingLink code={code} />
        </span>
      </>
    ),
  }));
  const actions = job.actionHistory.map(({ action, user, at, override, outcome, message }) => {
    const name = actionBySlug(action);
    return {
      at,
      what: `${user} ran ${name ? ACTIONS[name].label : action}${override ? ' with an override' : ''}. ${message || `Outcome: ${outcome}.`}`,
    };
  });
  const all = [...findings, ...actions].sort((a, b) => a.at.localeCompare(b.at));
  if (all.length === 0) return <p className="text-muted">Trainwatch saw no finding on this job, and ran no action on it.</p>;
  return (
    <ol className="grid gap-1.5">
      {all.map(({ at, what }, position) => (
        <li key={position} className="flex gap-x-4 @max-lg:flex-col">
          <time dateTime={at} className="shrink-0 text-muted tabular-nums">
            {formatExact(at)}
          </time>
          <span className="min-w-0 wrap-anywhere">{what}</span>
        </li>
      ))}
    </ol>
  );
}
