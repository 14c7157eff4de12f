import type { ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { toggleFilter } from '@/lib/browser/filters';
import { formatCount, formatHours, plural } from '@/lib/util/format';
import type { Waste, WasteGrouping, WastePart } from '@/lib/judge/triage/waste';

const MOST_BARS = 3;

function describe(name: string, { gpus, gpuHours }: Waste): string {
  return `${name}: ${plural(gpus, 'GPU')} wasted, ${formatHours(gpuHours)} GPU-hours`;
}

interface TotalProps {
  total: Waste | undefined;
  /** The GPUs that are wasted by jobs which the filters hide. */
  elsewhere: number;
}

function aside({ total, elsewhere }: TotalProps): string {
  if (!total) return '';
  if (elsewhere > 0) return `${formatCount(elsewhere)} in jobs that do not match`;
  return total.gpus > 0 ? `${formatHours(total.gpuHours)} GPU-hours so far` : '';
}

export function WasteSentence({ total, elsewhere }: TotalProps): ReactNode {
  if (!total) return 'Wasted GPUs are not known';
  const more = aside({ total, elsewhere });
  return (
    <>
      <b className="font-semibold text-ink">{plural(total.gpus, 'GPU')}</b> wasted
      {more && `, ${more}`}
    </>
  );
}

function Bar({ name, gpus, longest }: { name: string; gpus: number; longest: number }): ReactNode {
  return (
    <>
      <span className="w-2/5 max-w-32 shrink-0 truncate text-right text-muted">{name}</span>
      <span className="flex min-w-0 flex-1 items-center gap-1.5">
        <span
          className="h-2 min-w-0.5 rounded-r-xs bg-danger/75"
          style={{ width: `calc((100% - 2.25rem) * ${gpus / longest})` }}
        />
        <span className="tabular-nums">{formatCount(gpus)}</span>
      </span>
    </>
  );
}

export function WasteTotal({ total, elsewhere }: TotalProps): ReactNode {
  return (
    <p data-testid="waste" className="shrink-0">
      <span className="flex items-baseline gap-1.5">
        <span className={cx('text-xl leading-7 font-semibold tracking-tight tabular-nums', !total?.gpus && 'text-muted')}>
          {total ? formatCount(total.gpus) : '–'}
        </span>{' '}
        {total?.gpus === 1 ? 'GPU' : 'GPUs'} wasted
      </span>{' '}
      <span className="block h-4 text-xs text-muted">{aside({ total, elsewhere })}</span>
    </p>
  );
}

interface BarsProps {
  parts: WastePart[];
  by: WasteGrouping;
  chosen: string | undefined;
  /** The same as `by` where there is no other grouping. */
  next: WasteGrouping;
  onRegroup(by: WasteGrouping): void;
  className: string;
}

/** A bar for each of the worst namespaces, clusters or teams. A bar filters the list. */
export function WasteBars({ parts, by, chosen, next, onRegroup, className }: BarsProps): ReactNode {
  if (parts.length === 0) return null;
  const named = parts.slice(0, MOST_BARS);
  const longest = named[0]?.gpus ?? 0;
  const nameOf = ({ name }: WastePart): string => name || 'no team';
  return (
    <div className={cx('flex min-w-0 items-center', className)}>
      <ul aria-label={`GPUs wasted, by ${by}`} className="min-w-0 flex-1 text-xs">
        {named.map((part) => (
          <li key={part.name} className="min-w-0">
            <button
              type="button"
              aria-label={describe(nameOf(part), part)}
              title={describe(nameOf(part), part)}
              aria-pressed={part.name === chosen}
              disabled={!part.name}
              onClick={() => toggleFilter(by, part.name)}
              className="flex h-6 w-full items-center gap-2 rounded -outline-offset-2 hover:bg-hover aria-pressed:bg-selected"
            >
              <Bar name={nameOf(part)} gpus={part.gpus} longest={longest} />
            </button>
          </li>
        ))}
      </ul>
      {next !== by && (
        <Button variant="ghost" size="sm" onClick={() => onRegroup(next)}>
          By {next}
        </Button>
      )}
    </div>
  );
}
