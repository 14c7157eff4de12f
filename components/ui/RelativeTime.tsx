import type { ReactNode } from 'react';
import { useClock } from '@/lib/browser/clock';
import { formatDuration, formatExact } from '@/lib/util/format';
import { cx } from './cx';

/** `5 min`, or with `ago`, `5 min ago` and `in 20 s`. The exact time shows on hover. */
export function RelativeTime({
  time,
  ago,
  className,
}: {
  time: string | undefined;
  ago?: boolean;
  className?: string;
}): ReactNode {
  const then = Date.parse(time ?? '');
  const text = useClock((now) => {
    if (Number.isNaN(then)) return '';
    if (!ago) return formatDuration(now - then);
    // Clocks in a cluster differ by a moment, which is not yet the future.
    return then - now > 2000 ? `in ${formatDuration(then - now)}` : `${formatDuration(now - then)} ago`;
  });
  if (!text) return null;
  return (
    <time dateTime={time} title={formatExact(then)} className={cx('whitespace-nowrap tabular-nums', className)}>
      {text}
    </time>
  );
}
