import type { ReactNode } from 'react';
import { ACTIONS } from '@/lib/api/actions';
import type { JobDetail } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { useReclaimLine } from '../list/ReclaimLine';
import { Callout } from '../ui/states';

/** The row's line on automatic clean-up, in full. */
export function ReclaimNotice({ job, onAction }: { job: JobDetail; onAction: OnAction }): ReactNode {
  const line = useReclaimLine(job);
  if (!line) return null;
  const { words, details, action } = line;
  return (
    <Callout tone={job.reclaim?.mode === 'on' ? 'accent' : 'info'} icon={job.reclaim ? 'clock' : undefined}>
      <span title={details}>{words}</span>{' '}
      {job.actions[action]?.offered && (
        <button type="button" className="link" onClick={() => onAction(job.id, action)}>
          {ACTIONS[action].label}
        </button>
      )}
    </Callout>
  );
}
