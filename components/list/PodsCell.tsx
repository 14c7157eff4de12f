import type { ReactNode } from 'react';
import { Icon } from '@/components/ui/Icon';
import { type MarkedPhase, PHASE_LOOKS } from '@/components/ui/marks';
import type { JobSummary } from '@/lib/api/jobs';
import { formatCount } from '@/lib/browser/format';
import { describePods, hasPods, tallyPods } from '@/lib/triage/replicas';

/** Past this many, a row of marks no longer reads at a glance, nor fits. */
const MOST_MARKS = 6;

function Mark({ phase }: { phase: MarkedPhase }): ReactNode {
  return <Icon name={PHASE_LOOKS[phase].icon} size={13} className={`-mx-px ${PHASE_LOOKS[phase].tone}`} />;
}

export function PodsCell({ job }: { job: JobSummary }): ReactNode {
  if (!hasPods(job)) return <span className="text-xs text-muted">{job.error ? 'Not known' : 'No pods'}</span>;
  const types = job.replicas
    .map((replica) => ({ replica, tally: tallyPods(job, replica) }))
    .filter(({ tally }) => tally.length > 0);
  const marks = types.flatMap(({ tally }) => tally).reduce((sum, [, count]) => sum + count, 0);
  const drawEach = marks <= MOST_MARKS && types.length <= 2;
  const description = describePods(job);
  return (
    <span role="img" aria-label={description} title={description} className="flex min-w-0 items-center gap-2.5 text-xs">
      {types.map(({ replica, tally }) => (
        <span key={replica.type} className="grid grid-cols-[minmax(1ch,auto)_max-content] items-center gap-1">
          <span className="truncate text-muted">{replica.type}</span>
          <span className={`flex items-center ${drawEach ? '' : 'gap-1'}`}>
            {tally.map(([phase, count]) =>
              drawEach ? (
                Array.from({ length: count }, (_, index) => <Mark key={`${phase}${index}`} phase={phase} />)
              ) : (
                <span key={phase} className="flex items-center gap-0.5 tabular-nums">
                  <Mark phase={phase} />
                  {(count > 1 || tally.length > 1) && formatCount(count)}
                </span>
              ),
            )}
            {replica.terminating ? (
              <span className="ml-1 flex items-center gap-0.5 text-muted tabular-nums">
                (<Mark phase="Terminating" />
                {formatCount(replica.terminating)})
              </span>
            ) : null}
          </span>
        </span>
      ))}
    </span>
  );
}
