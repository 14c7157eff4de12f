import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { type MarkedPhase, PHASE_LOOKS } from '@/components/ui/marks';
import type { JobSummary } from '@/lib/api/jobs';
import { formatCount } from '@/lib/util/format';
import { describePods, hasPods, type Tally, tallyPods } from '@/lib/judge/triage/replicas';

/** Past this many, a row of marks no longer reads at a glance, nor fits. */
const MOST_MARKS = 8;

function Mark({ phase }: { phase: MarkedPhase }): ReactNode {
  return <Icon name={PHASE_LOOKS[phase].icon} size={13} className={`-mx-px ${PHASE_LOOKS[phase].tone}`} />;
}

function Marks({ tally, terminating, drawEach }: { tally: Tally; terminating?: number; drawEach: boolean }): ReactNode {
  return (
    <span className={cx('flex items-center tabular-nums', !drawEach && 'gap-1.5')}>
      {tally.map(([phase, count]) =>
        drawEach ? (
          Array.from({ length: count }, (_, index) => <Mark key={`${phase}${index}`} phase={phase} />)
        ) : (
          <span key={phase} className="flex items-center gap-0.5">
            <Mark phase={phase} />
            {(count > 1 || tally.length > 1) && formatCount(count)}
          </span>
        ),
      )}
      {terminating ? (
        <span className="ml-1 flex items-center gap-px text-muted">
          (<Mark phase="Terminating" />
          {formatCount(terminating)})
        </span>
      ) : null}
    </span>
  );
}

export function PodsCell({ job }: { job: JobSummary }): ReactNode {
  if (!hasPods(job)) return <span className="text-xs text-muted">{job.error ? 'Not known' : 'No pods'}</span>;
  const types = job.replicas
    .map((replica) => ({ replica, tally: tallyPods(job, replica) }))
    .filter(({ tally }) => tally.length > 0);
  const few = types.length <= 2;
  const description = describePods(job);
  return (
    <span
      role="img"
      aria-label={description}
      title={description}
      className={cx('flex min-w-0 gap-x-2.5 text-xs leading-4.25', few ? 'sm:flex-col' : 'sm:max-h-8.5 sm:flex-wrap')}
    >
      {types.map(({ replica, tally }) => (
        <span key={replica.type} className="grid grid-cols-[minmax(2ch,max-content)_max-content] items-center gap-1">
          <span className={cx('truncate text-muted', few && 'sm:min-w-14')}>{replica.type}</span>
          <Marks
            tally={tally}
            terminating={replica.terminating}
            drawEach={few && tally.reduce((sum, [, count]) => sum + count, 0) <= MOST_MARKS}
          />
        </span>
      ))}
    </span>
  );
}
