import { type ReactNode, useState } from 'react';
import { cx } from '@/components/ui/cx';
import { formatCount } from '@/lib/util/format';

const ROWS_AT_FIRST = 10;
const MORE_FACTOR = 10;

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  isNumber?: boolean;
  /** It is left out where there is little room. */
  isExtra?: boolean;
  className?: string;
}

const lookOf = <Row,>({ isNumber, isExtra, className }: Column<Row>): string =>
  cx(
    'py-1.5 not-first:pl-4',
    isNumber ? 'w-0 text-right whitespace-nowrap tabular-nums' : 'text-left',
    isExtra && '@max-2xl:hidden',
    className,
  );

export function Table<Row>({ label, columns, rows }: { label: string; columns: Column<Row>[]; rows: Row[] }): ReactNode {
  const [limit, setLimit] = useState(ROWS_AT_FIRST);
  return (
    <div className="@container">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="border-b">
            {columns.map((column) => (
              <th key={column.title} scope="col" className={cx('text-xs font-medium text-muted', lookOf(column))}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row, place) => (
            <tr key={place} className="border-b align-top">
              {columns.map((column) => (
                <td key={column.title} className={cx(!column.isNumber && 'wrap-anywhere', lookOf(column))}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button type="button" className="link mt-1 text-xs" onClick={() => setLimit(limit * MORE_FACTOR)}>
          Show {formatCount(Math.min(rows.length, limit * MORE_FACTOR) - limit)} more
        </button>
      )}
    </div>
  );
}
