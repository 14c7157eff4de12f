import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useCallback, useEffect, useEffectEvent, useLayoutEffect, useRef } from 'react';
import { cx } from '../../ui/cx';
import { KeepEnd } from '../../ui/KeepEnd';
import { shortName } from '../pods';
import type { LogEntry } from './buffer';
import { LogText } from './LogText';

const LINE_PX = 18;

interface Props {
  entries: LogEntry[];
  /** Given where lines of several pods mix: each line then names its pod. */
  merged?: { job: string; nameLength: number };
  wrap: boolean;
  times: boolean;
  pattern?: RegExp;
  /** The id of the entry to bring into view. */
  current?: number;
  /** Keep the last line in view. */
  pinned: boolean;
  onPinnedChange(pinned: boolean): void;
}

export function LogLines({ entries, merged, wrap, times, pattern, current, pinned, onPinnedChange }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  // eslint-disable-next-line react-hooks/incompatible-library
  const virtual = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => entries[index]?.id ?? index, [entries]),
    estimateSize: () => LINE_PX,
    overscan: 15,
    paddingStart: 6,
    paddingEnd: 6,
    useFlushSync: false,
  });
  const rows = virtual.getVirtualItems();
  const height = virtual.getTotalSize();

  // The virtualizer remembers the height of every line that it has drawn, long after the buffer dropped it.
  const oldest = entries[0]?.id;
  useLayoutEffect(() => {
    virtual.measure();
    scroller.current?.querySelectorAll('[data-index]').forEach((row) => virtual.measureElement(row));
  }, [virtual, wrap, oldest]);

  useLayoutEffect(() => {
    if (!pinned || !scroller.current) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    lastTop.current = scroller.current.scrollTop;
  }, [pinned, height, entries]);

  const reveal = useEffectEvent(() => {
    const index = entries.findIndex(({ id }) => id === current);
    if (index >= 0) virtual.scrollToIndex(index, { align: 'center' });
  });
  useEffect(() => reveal(), [current]);

  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    const atEnd = scrollHeight - scrollTop - clientHeight < LINE_PX;
    // New lines also put the end out of view, so only scrolling up stops following.
    if (pinned ? !atEnd && scrollTop < lastTop.current : atEnd && scrollTop > lastTop.current) onPinnedChange(!pinned);
    lastTop.current = scrollTop;
  }

  return (
    <div
      ref={scroller}
      role="log"
      aria-label="Log lines"
      aria-live="off"
      tabIndex={0}
      onScroll={(event) => onScroll(event.currentTarget)}
      className="min-h-24 flex-1 basis-0 overflow-auto bg-subtle font-mono text-xs leading-4.5 -outline-offset-2 [overflow-anchor:none]"
    >
      <div className={cx(!wrap && 'w-max min-w-full')} style={{ height, paddingTop: rows[0]?.start }}>
        {rows.map(({ index, key }) => {
          const entry = entries[index];
          if (!entry) return null;
          return (
            <div
              key={key}
              ref={virtual.measureElement}
              data-index={index}
              aria-current={entry.id === current || undefined}
              className="flex min-h-4.5 gap-3 px-4 aria-[current]:bg-selected aria-[current]:shadow-[inset_3px_0_var(--color-accent)]"
            >
              {times && (
                <time dateTime={entry.at} title={entry.at} className="w-[12ch] shrink-0 text-muted">
                  {entry.at.slice(11, 23)}
                </time>
              )}
              {merged && (
                <span title={entry.pod} className="shrink-0 text-accent" style={{ width: `${merged.nameLength + 0.5}ch` }}>
                  <KeepEnd>{shortName(entry.pod, merged.job)}</KeepEnd>
                </span>
              )}
              <span className={wrap ? 'min-w-0 whitespace-pre-wrap wrap-anywhere' : 'whitespace-pre'}>
                <LogText entry={entry} pattern={pattern} />
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
