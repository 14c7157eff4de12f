// How the uses of GPU time are drawn, the same in a job and in the report.
import type { ReactNode } from 'react';
import { heldIn, USE_NAMES, USES, type GpuSeconds, type Use } from '@/lib/api/runs';
import { formatShare } from '@/lib/judge/triage/report-words';
import { cx } from './cx';

export const USE_LOOKS: Record<Use, string> = {
  training: 'bg-ok',
  starting: 'bg-accent',
  stalled: 'bg-danger',
  redone: 'bg-redone',
  afterEnd: 'bg-after-end',
  unknown: 'hatched',
};

const shareOf = (seconds: GpuSeconds, use: Use): string => formatShare(seconds[use] / heldIn(seconds));

const usesIn = (seconds: GpuSeconds): Use[] => USE_NAMES.filter((use) => seconds[use] > 0);

export function UseBar({ seconds, className }: { seconds: GpuSeconds; className?: string }): ReactNode {
  const label = usesIn(seconds)
    .map((use) => `${USES[use]} ${shareOf(seconds, use)}`)
    .join(', ');
  if (!label) return null;
  return (
    <span role="img" aria-label={label} title={label} className={cx('flex gap-px overflow-hidden rounded-xs', className)}>
      {usesIn(seconds).map((use) => (
        <span key={use} className={cx('min-w-px', USE_LOOKS[use])} style={{ flex: seconds[use] / heldIn(seconds) }} />
      ))}
    </span>
  );
}

export function UseLegend({ seconds }: { seconds: GpuSeconds }): ReactNode {
  return (
    <ul aria-label="What the GPUs did" className="flex flex-wrap gap-x-4 gap-y-1 text-xs">
      {usesIn(seconds).map((use) => (
        <li key={use} className="flex items-center gap-1.5">
          <span className={cx('size-2.5 rounded-xs', USE_LOOKS[use])} />
          {USES[use]} <span className="text-muted tabular-nums">{shareOf(seconds, use)}</span>
        </li>
      ))}
    </ul>
  );
}
