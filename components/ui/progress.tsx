import type { ReactNode } from 'react';
import type { Progress } from '@/lib/api/diagnosis';
import type { JobSummary } from '@/lib/api/jobs';
import { useClock } from '@/lib/browser/clock';
import { describePause, describeProgress, describeRestart, isOutdated, shareDone } from '@/lib/judge/triage/progress';
import { cx } from './cx';
import { RelativeTime } from './RelativeTime';

export function ProgressWords({ job }: { job: JobSummary }): ReactNode {
  return useClock((now) => describeProgress(job, now) ?? (job.progress?.at ? 'Step not known' : 'Progress not known'));
}

/** What has followed a recent restart, or else the children. */
export function RestartWords({ job, children }: { job: JobSummary; children?: ReactNode }): ReactNode {
  return useClock((now) => describeRestart(job, now) ?? '') || children;
}

/** The words beside it say the same. */
export function ProgressMeter({ progress }: { progress: Progress }): ReactNode {
  const share = shareDone(progress);
  if (share === undefined) return null;
  return (
    <span aria-hidden className="mr-2 inline-block h-1 w-14 overflow-hidden rounded-full bg-line-strong align-middle">
      <span className="block h-full bg-muted" style={{ width: `${share * 100}%` }} />
    </span>
  );
}

/** If the log has not been read for long, the job may have advanced since, or not. */
export function LastAdvance({ progress: { at, checkedAt, pause } }: { progress: Progress }): ReactNode {
  const outdated = useClock((now) => isOutdated(checkedAt, now));
  if (outdated) {
    return (
      <span className="text-warn">
        Not known now: the log was last read <RelativeTime time={checkedAt} ago />
      </span>
    );
  }
  if (pause) return <span className={cx(!pause.for && 'text-warn')}>{describePause(pause)}</span>;
  return (
    at && (
      <span>
        advanced <RelativeTime time={at} ago />
      </span>
    )
  );
}
