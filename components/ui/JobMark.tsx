import type { ReactNode } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import { useClock } from '@/lib/browser/clock';
import { costOf, urgencyOf } from '@/lib/judge/triage/rank';
import { SeverityMark } from './marks';

/** Its shape says whether the status is wrong, and its colour what the job costs. */
export function JobMark({ job, className }: { job: JobSummary; className?: string }): ReactNode {
  const urgency = useClock((now) => urgencyOf(costOf(job, now)) ?? '');
  if (!urgency) return null;
  const severity = job.disagrees ? 'disagreement' : job.error ? 'error' : 'notice';
  return <SeverityMark severity={severity} isCostly={urgency === 'high'} className={className} />;
}
