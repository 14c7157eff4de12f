import { memo, type ReactNode, useState } from 'react';
import { Icon } from '@/components/ui/Icon';
import type { Look } from '@/components/ui/marks';
import { savedLogsInWords, type Plan } from '@/lib/api/actions';
import { plural, whoseJob } from '@/lib/util/format';
import { PlanDetails, Warnings } from './PlanView';
import { OUTCOME_LOOKS, OutcomeWord, StepOutcomes } from './ResultView';
import type { BulkItem } from './useBulk';
import { displayName, podsLost } from './wording';

export function isDone({ reply }: BulkItem): boolean {
  return reply?.kind === 'ran' && reply.result.outcome === 'done';
}

function outcomeOf(
  { reply, started, mayHaveRun }: BulkItem,
  finished: boolean,
): { look: Look & { word: string }; message?: string } {
  const written = mayHaveRun ? 'Your earlier confirmation may have run.' : 'Nothing was written.';
  switch (reply?.kind) {
    case 'ran':
      return {
        look: OUTCOME_LOOKS[reply.result.outcome],
        message: reply.result.outcome === 'done' ? undefined : reply.result.message,
      };
    case 'replanned':
      return {
        look: { ...OUTCOME_LOOKS.skipped, tone: 'text-warn', word: 'Changed' },
        message: `The job has changed. ${written} ${reply.plan.reason}`,
      };
    case 'denied':
      return { look: { ...OUTCOME_LOOKS.failed, icon: 'lock', word: 'Not allowed' }, message: `${reply.message} ${written}` };
    case 'refused':
      return { look: { ...OUTCOME_LOOKS.failed, word: 'Refused' }, message: `${written} ${reply.message}` };
    case 'unknown':
      return { look: { ...OUTCOME_LOOKS.unconfirmed, word: 'Not known' }, message: `The plan may have run. ${reply.message}` };
    default:
      // Not "Running" and "Waiting": beside a job's name they would read as its state.
      if (started) return { look: { icon: 'spinner', tone: 'text-accent', word: 'In progress' } };
      return { look: { icon: finished ? 'minus' : 'ring', tone: 'text-muted', word: 'Not started' } };
  }
}

interface Props {
  item: BulkItem;
  plan: Plan;
  begun: boolean;
  finished: boolean;
}

export const BulkRow = memo(function BulkRow({ item, plan, begun, finished }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const { look, message } = outcomeOf(item, finished);
  const logs = item.reply?.kind === 'ran' ? item.reply.result.logs : undefined;
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex min-h-8 w-full items-center gap-2 py-1.5 text-left -outline-offset-2 hover:bg-hover"
      >
        <Icon name={open ? 'chevronDown' : 'chevronRight'} size={12} className="text-muted" />
        <span className="min-w-0 flex-1 font-medium wrap-anywhere">
          {displayName(item.id)}{' '}
          <span className="text-xs font-normal text-muted">{[item.kindLabel, whoseJob(plan)].filter(Boolean).join(' · ')}</span>
        </span>{' '}
        {begun ? (
          <OutcomeWord look={look} />
        ) : (
          <span className="shrink-0 text-xs text-muted tabular-nums">
            {plural(podsLost(plan).length, 'pod', 'pods')} · {plural(plan.gpusFreed + plan.gpusFreedByOperator, 'GPU')}
          </span>
        )}
      </button>
      {message && <p className="pb-2 pl-5 text-xs text-muted wrap-anywhere">{message}</p>}
      {logs?.detail && <p className="pb-2 pl-5 text-xs text-warn wrap-anywhere">{savedLogsInWords(logs)}</p>}
      {open && (
        <div className="flex flex-col gap-3 pt-1 pr-2 pb-3 pl-5">
          {item.reply?.kind === 'ran' ? (
            <StepOutcomes result={item.reply.result} />
          ) : (
            <>
              <p className="wrap-anywhere">{plan.reason}</p>
              <Warnings warnings={plan.warnings} />
              <PlanDetails plan={plan} />
            </>
          )}
        </div>
      )}
    </li>
  );
});
