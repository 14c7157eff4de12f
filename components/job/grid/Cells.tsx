import { type CSSProperties, type KeyboardEvent, memo, type ReactNode } from 'react';
import type { PodView } from '@/lib/api/jobs';
import { formatShare } from '@/lib/judge/triage/progress';
import { cx } from '../../ui/cx';
import { Icon } from '../../ui/Icon';
import { KeepEnd } from '../../ui/KeepEnd';
import { type Look, type MarkedPhase, PHASE_LOOKS } from '../../ui/marks';
import { describeSort, markOf, shortNode, type Standout } from '../pods';
import { type GridRow, podAfterKey } from './model';

export const cellId = (pod: string): string => `replica-${pod}`;

const FILLS: Record<string, { usual: string; odd: string }> = {
  'text-ok': { usual: 'bg-ok-soft', odd: 'bg-ok' },
  'text-warn': { usual: 'bg-warn-soft', odd: 'bg-warn' },
  'text-danger': { usual: 'bg-danger-soft', odd: 'bg-danger' },
  'text-accent': { usual: 'bg-accent-soft', odd: 'bg-accent' },
  'text-muted': { usual: 'bg-hover', odd: 'bg-muted' },
};

/** A pod can be Running and still in trouble: crash-looping, on a lost node, or held up by a sidecar. */
export function lookOf(pod: PodView, standout?: Standout): Look {
  if (standout) return standout.reason === 'blamed' ? PHASE_LOOKS.Failed : { icon: 'pause', tone: 'text-warn' };
  const mark: MarkedPhase = markOf(pod);
  if (mark === 'Running' && pod.restarts > 0) return { icon: 'restart', tone: 'text-warn' };
  if (mark === 'Running' && pod.reason !== 'Running') return { icon: 'diamond', tone: 'text-warn' };
  return PHASE_LOOKS[mark];
}

/** A pod that differs is drawn solid, and the others pale. */
export function swatchClass({ tone }: Look, odd: boolean): string {
  return cx(
    'grid size-(--cell) shrink-0 place-items-center rounded-[3px]',
    odd ? `text-canvas ${FILLS[tone]?.odd}` : `${tone} ${FILLS[tone]?.usual}`,
  );
}

/** In place of its shape, the replica at fault shows a `!`. */
export function CellGlyph({ look, standout }: { look: Look; standout?: Standout }): ReactNode {
  if (standout?.reason !== 'blamed') return <Icon name={look.icon} size={12} />;
  return <span className="text-[length:calc(var(--cell)*0.8)] leading-none font-bold">!</span>;
}

interface CellProps {
  pod: PodView;
  odd: boolean;
  standout?: Standout;
  selected: boolean;
}

const Cell = memo(function Cell({ pod, odd, standout, selected }: CellProps): ReactNode {
  const look = lookOf(pod, standout);
  const use = pod.gpuUse !== undefined && `GPUs ${formatShare(pod.gpuUse)} in use`;
  const label = `${pod.name}: ${[describeSort(pod), standout?.words ?? (odd && 'differs from the others'), use].filter(Boolean).join(', ')}`;
  return (
    <div
      id={cellId(pod.name)}
      role="option"
      aria-selected={selected}
      aria-label={label}
      title={label}
      data-pod={pod.name}
      className={cx(
        swatchClass(look, odd),
        'scroll-mt-24 scroll-mb-44 cursor-pointer hover:ring-1',
        selected && 'relative outline-2 outline-offset-1 outline-ink',
      )}
    >
      <CellGlyph look={look} standout={standout} />
    </div>
  );
});

interface Props {
  label: string;
  rows: GridRow[];
  byNode: boolean;
  cellPx: number;
  odd: Set<string>;
  marked: Map<string, Standout>;
  selected?: string;
  onSelect(pod: string): void;
  onOpen(pod: string): void;
}

/** One stop for the Tab key, however many pods: the arrows move within it. */
export function Cells({ label, rows, byNode, cellPx, odd, marked, selected, onSelect, onOpen }: Props): ReactNode {
  const pods = rows.flatMap(({ cells }) => cells.filter((pod) => pod !== undefined));
  const active = pods.find(({ name }) => name === selected)?.name;
  const podAt = (target: EventTarget): string | undefined => (target as Element).closest<HTMLElement>('[data-pod]')?.dataset.pod;

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const next = podAfterKey(rows, active, event.key);
    if (next) onSelect(next.name);
    else if (event.key === 'Enter' && active) onOpen(active);
    else return;
    event.preventDefault();
  }

  function enter(): void {
    const first = pods.find(({ name }) => marked.has(name)) ?? pods.find(({ name }) => odd.has(name)) ?? pods[0];
    if (first && !active) onSelect(first.name);
  }

  const whenOnPod = (action: (pod: string) => void) => (event: { target: EventTarget }) => {
    const pod = podAt(event.target);
    if (pod) action(pod);
  };

  return (
    <div
      {...(pods.length > 0 && {
        role: 'listbox',
        'aria-label': label,
        'aria-activedescendant': active && cellId(active),
        tabIndex: 0,
      })}
      onKeyDown={onKeyDown}
      onFocus={(event) => event.target.matches(':focus-visible') && enter()}
      onClick={whenOnPod(onSelect)}
      onDoubleClick={whenOnPod(onOpen)}
      style={{ '--cell': `${cellPx}px` } as CSSProperties}
      className={cx(
        'rounded-sm outline-offset-4 select-none',
        byNode ? 'grid grid-cols-[repeat(auto-fill,minmax(9rem,1fr))] gap-x-3 gap-y-2' : 'grid w-fit gap-0.5',
      )}
    >
      {rows.map(({ label: rowLabel, cells }) => (
        <div
          key={rowLabel}
          {...(byNode && { role: 'group', 'aria-label': rowLabel })}
          className={cx('flex gap-0.5', byNode ? 'flex-wrap content-start' : 'items-center')}
        >
          <span
            aria-hidden
            title={rowLabel}
            className={cx(
              'text-[0.6875rem] leading-3.5 text-muted tabular-nums',
              byNode ? 'w-full' : 'w-8 shrink-0 pr-1 text-right',
            )}
          >
            {byNode ? <KeepEnd>{shortNode(rowLabel)}</KeepEnd> : rowLabel}
          </span>
          {cells.map((pod, column) =>
            pod ? (
              <Cell
                key={pod.name}
                pod={pod}
                odd={odd.has(pod.name)}
                standout={marked.get(pod.name)}
                selected={pod.name === active}
              />
            ) : (
              <div
                key={column}
                aria-hidden
                title="No pod"
                className="size-(--cell) shrink-0 rounded-[3px] border border-dashed border-faint"
              />
            ),
          )}
        </div>
      ))}
    </div>
  );
}
