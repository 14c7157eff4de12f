import type { ReactNode } from 'react';
import { setView, useViewParam } from '@/lib/browser/view';
import type { SortColumn } from '@/lib/judge/triage/sort';

interface Props {
  column: SortColumn;
  /** The first click puts the largest first. */
  isNumber?: boolean;
  title?: string;
  className: string;
  children: ReactNode;
}

/** The third click goes back to the ranking. */
export function SortHeader({ column, isNumber, title, className, children }: Props): ReactNode {
  const sort = useViewParam('sort');
  const turns = isNumber ? [`-${column}`, column] : [column, `-${column}`];
  const direction = sort === column ? 'ascending' : sort === `-${column}` ? 'descending' : undefined;
  return (
    <div role="columnheader" aria-sort={direction} title={title} className={className}>
      <button
        type="button"
        onClick={() => setView({ sort: turns[turns.indexOf(sort ?? '') + 1] }, { push: true })}
        className="h-7 min-w-6 [text-transform:inherit] hover:text-ink"
      >
        {children}
        <span aria-hidden>{direction && (direction === 'ascending' ? ' ↑' : ' ↓')}</span>
      </button>
    </div>
  );
}
