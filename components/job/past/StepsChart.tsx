import type { ReactNode } from 'react';
import { USES, type Attempt, type RunChart, type Use } from '@/lib/api/runs';
import { formatCount, formatDuration, formatExact } from '@/lib/util/format';
import { cx } from '../../ui/cx';
import { USE_LOOKS } from '../../ui/uses';
import { percent } from '../timeline/LaneTrack';

const SHADED: readonly Use[] = ['stalled', 'redone'];
const DAY_MS = 86_400_000;
/** Beyond this many, the numbers of the attempts would cover each other. */
const ATTEMPTS_NUMBERED = 8;

/** Steps over time, on a band that shows what the GPUs did. With no steps, only the band. */
export function StepsChart({ chart: { lines, periods, unit }, attempts }: { chart: RunChart; attempts: Attempt[] }): ReactNode {
  const points = lines.flat();
  const times = [...points.map(([at]) => at), ...periods.flatMap(({ from, to }) => [from, to])].map(Date.parse);
  const [start, end] = [Math.min(...times), Math.max(...times)];
  if (!(end > start)) return null;
  const values = points.map(([, value]) => value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const hasSteps = most > least;
  const x = (at: string): number => (Date.parse(at) - start) / (end - start);
  const y = (value: number): number => 1 - (value - least) / (most - least);
  const across = (from: string, to: string): { left: string; width: string } => ({
    left: percent(x(from)),
    width: percent(x(to) - x(from)),
  });
  const label = (time: number): string =>
    formatExact(time).slice(end - start > DAY_MS / 2 ? 5 : 11, end - start > 600_000 ? 16 : 19);
  const value = (number: number): string => (unit === 'step' ? formatCount(number) : number.toFixed(1));

  return (
    <figure
      role="img"
      aria-label={hasSteps ? `Steps over time, from ${unit} ${value(least)} to ${value(most)}` : 'What the GPUs did over time'}
      className={cx(
        'grid text-[0.6875rem] leading-4 text-muted tabular-nums',
        hasSteps && 'grid-cols-[auto_minmax(0,1fr)] gap-x-2',
      )}
    >
      {hasSteps && (
        <>
          <div className="row-span-3 flex h-28 flex-col items-end justify-between">
            <span>{value(most)}</span>
            <span>{unit}</span>
            <span>{value(least)}</span>
          </div>
          <div className="relative h-28 border-l">
            {periods
              .filter(({ use }) => SHADED.includes(use))
              .map(({ from, to, use }) => (
                <span
                  key={from}
                  data-use={use}
                  className={cx('absolute inset-y-0 opacity-15', USE_LOOKS[use])}
                  style={across(from, to)}
                />
              ))}
            {attempts.slice(1).map(({ startedAt }, place) => (
              <span
                key={place}
                className="absolute inset-y-0 border-l border-dashed border-faint pl-1"
                style={{ left: percent(Math.min(1, Math.max(0, x(startedAt)))) }}
              >
                {attempts.length <= ATTEMPTS_NUMBERED && x(startedAt) < 0.98 && place + 2}
              </span>
            ))}
            <svg
              viewBox="0 0 1000 1000"
              preserveAspectRatio="none"
              className="absolute inset-x-0 top-2 h-24 w-full overflow-visible"
            >
              {lines.map((line, place) => (
                <polyline
                  key={place}
                  points={line.map(([at, reached]) => `${x(at) * 1000},${y(reached) * 1000}`).join(' ')}
                  vectorEffect="non-scaling-stroke"
                  className="fill-none stroke-ink stroke-[1.5]"
                />
              ))}
            </svg>
          </div>
        </>
      )}
      <div className="relative h-2.5">
        {periods.map(({ from, to, use }) => (
          <span
            key={from}
            title={`${USES[use]}: ${formatDuration(Date.parse(to) - Date.parse(from))} from ${formatExact(from)}`}
            className={cx('absolute inset-y-0 min-w-px', USE_LOOKS[use])}
            style={across(from, to)}
          />
        ))}
      </div>
      <div className="mt-0.5 flex justify-between">
        <span title={formatExact(start)}>{label(start)}</span>
        <span>{formatDuration(end - start)}</span>
        <span title={formatExact(end)}>{label(end)} UTC</span>
      </div>
    </figure>
  );
}
