import type { CSSProperties, ReactNode } from 'react';
import { formatExact } from '@/lib/util/format';
import { cx } from '../../ui/cx';
import { Icon } from '../../ui/Icon';
import type { Axis } from './axis';
import type { Bar, Lane } from './lanes';

const FILLS: Record<string, string> = {
  'text-ok': 'border-ok/50 bg-ok-soft',
  'text-warn': 'border-warn/50 bg-warn-soft',
  'text-danger': 'border-danger/50 bg-danger-soft',
  'text-accent': 'border-accent/50 bg-accent-soft',
  'text-muted': 'border-line-strong bg-hover',
};

const MARK_PX = 16;
/** About the width of a character, to tell whether a label fits in its bar. */
const CHARACTER_PX = 6.5;

/** A caption wraps well enough in this much. */
const ROOMY_PX = 200;

export const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;

/** A mark would overprint the label, so the label takes the wider side of the marks within its bar. All are in pixels from the bar's start. */
function labelPlace(marks: number[], barPx: number, labelPx: number): CSSProperties | undefined {
  const within = marks.filter((mark) => mark > MARK_PX && mark < barPx - MARK_PX);
  const [first, last] = [within[0], within.at(-1)];
  if (first === undefined || last === undefined || first > labelPx + 2 * MARK_PX) return undefined;
  return first - MARK_PX > barPx - last ? { maxWidth: first - 2 * MARK_PX } : { marginLeft: last - MARK_PX / 2 };
}

interface BarProps {
  bar: Bar;
  /** Where the lane's marks lie on the axis. */
  places: number[];
  axis: Axis;
  width: number;
}

function BarShape({ bar: { from, to, label, look, hollow }, places, axis, width }: BarProps): ReactNode {
  const left = axis.place(from);
  const share = (to === undefined ? 1 : axis.place(to)) - left;
  const room = share * width - 30;
  const marks = to === undefined ? places.map((place) => (place - left) * width) : [];
  const description = `${label}, from ${formatExact(from)} until ${to === undefined ? 'now' : formatExact(to)}`;
  return (
    <div
      role="img"
      aria-label={description}
      title={description}
      style={{ left: percent(left), width: percent(share) }}
      className={cx(
        'absolute top-1 flex h-5 min-w-0.5 items-center gap-1 overflow-hidden rounded-sm border text-xs',
        hollow ? 'border-dashed border-faint bg-canvas' : FILLS[look.tone],
        to === undefined && 'rounded-r-none border-r-0',
        look.tone === 'text-muted' && to !== undefined && 'text-muted',
      )}
    >
      {room > -12 && to === undefined && <Icon name={look.icon} size={12} className={cx('ml-1', look.tone)} />}
      {(room + 16 >= label.length * CHARACTER_PX || room > 36) && (
        <span style={labelPlace(marks, share * width, label.length * CHARACTER_PX)} className="truncate pr-1 first:pl-1.5">
          {label}
        </span>
      )}
    </div>
  );
}

export function LaneTrack({ lane: { bars, marks, caption }, axis, width }: { lane: Lane; axis: Axis; width: number }): ReactNode {
  // Hundreds of marks would only overprint one another. The last is kept, as the caption stands beside it.
  const slots = new Map(marks.map((mark) => [Math.round((axis.place(mark.at) * width) / (MARK_PX / 2)), mark]));
  const places = marks.map(({ at }) => axis.place(at));
  const [first, last] = [places[0] ?? 0, places.at(-1) ?? 0];
  const fitsAfter =
    (1 - last) * width >= Math.min(ROOMY_PX, (caption?.length ?? 0) * CHARACTER_PX + MARK_PX) || 1 - last >= first;
  const inset = marks.length > 0 ? MARK_PX / 2 + 3 : 0;
  return (
    <div className="relative min-h-7">
      {bars.map((bar, position) => (
        <BarShape key={position} bar={bar} places={places} axis={axis} width={width} />
      ))}
      {[...slots].map(([slot, { at, label, look }]) => (
        <span
          key={slot}
          title={`${label}\n${formatExact(at)}`}
          style={{ left: percent(axis.place(at)) }}
          className="absolute top-1.5 grid size-4 -translate-x-1/2 place-items-center rounded-full bg-canvas"
        >
          <Icon name={look.icon} label={`${label}, ${formatExact(at)}`} className={look.tone} />
        </span>
      ))}
      {caption && (
        <div
          style={
            fitsAfter
              ? { paddingLeft: `calc(${percent(last)} + ${inset}px)` }
              : { paddingRight: `calc(${percent(1 - first)} + ${inset}px)` }
          }
          className={cx(
            'pointer-events-none relative flex py-1.5 text-xs',
            !fitsAfter && 'justify-end text-right',
            marks.length === 0 && 'text-muted',
          )}
        >
          <span
            title={caption}
            className={cx('pointer-events-auto line-clamp-3 wrap-anywhere', !fitsAfter && bars.length > 0 && 'bg-hover px-1')}
          >
            {caption}
          </span>
        </div>
      )}
    </div>
  );
}
