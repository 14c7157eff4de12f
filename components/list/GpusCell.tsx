import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import type { GpuUse } from '@/lib/api/diagnosis';
import type { JobSummary } from '@/lib/api/jobs';
import { useClock } from '@/lib/browser/clock';
import { formatCount } from '@/lib/util/format';
import { describeGpuUse, formatShare, isOutdated } from '@/lib/judge/triage/progress';

function Use({ use }: { use: GpuUse }): ReactNode {
  const outdated = useClock((now) => isOutdated(use.checkedAt, now));
  const words = outdated ? 'Their use is not known now' : describeGpuUse(use);
  const needsLook = outdated || use.idle > 0 || use.restingSince;
  return (
    <span title={words} className={cx('block text-xs', needsLook ? 'font-medium text-warn' : 'text-muted')}>
      <span aria-hidden>{outdated ? '?' : use.restingSince ? 'at rest' : formatShare(use.mean)}</span>
      <span className="sr-only">, {words}</span>
    </span>
  );
}

export function GpusCell({ job: { gpusHeld, gpusWasted, gpuUse } }: { job: JobSummary }): ReactNode {
  if (gpusHeld === 0) return null;
  return (
    <>
      <span className="block leading-4.5">{formatCount(gpusHeld)}</span>
      {/* In place of the column Wasted, which a narrow list lacks. */}
      {gpusWasted > 0 && <span className="block text-xs text-danger @5xl:hidden">{formatCount(gpusWasted)} wasted</span>}
      <span className={cx(gpusWasted > 0 && '@max-5xl:hidden')}>{gpuUse && <Use use={gpuUse} />}</span>
    </>
  );
}
