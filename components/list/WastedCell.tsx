import type { ReactNode } from 'react';
import type { JobSummary } from '@/lib/api/jobs';
import { useClock } from '@/lib/browser/clock';
import { gpuHoursWasted } from '@/lib/judge/triage/waste';
import { formatHours, plural } from '@/lib/util/format';

export function WastedCell({ job }: { job: JobSummary }): ReactNode {
  const hours = useClock((now) => formatHours(gpuHoursWasted(job, now)));
  return (
    <>
      <span className="block leading-4.5 font-medium text-danger">{plural(job.gpusWasted, 'GPU')}</span>{' '}
      <span title={`${hours} GPU-hours so far`} className="block text-xs text-muted normal-nums">
        {hours} GPU-h
      </span>
    </>
  );
}
