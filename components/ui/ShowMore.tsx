import { type ReactNode, useState } from 'react';
import { formatCount } from '@/lib/util/format';

const PAGE = 200;

/** A list that starts short, however many items it has. `children` draws one `<li>`. */
export function ShowMore<T>({
  items,
  first,
  className,
  children,
}: {
  items: readonly T[];
  first: number;
  className?: string;
  children(item: T): ReactNode;
}): ReactNode {
  const [limit, setLimit] = useState(first);
  const rest = items.length - limit;
  return (
    <>
      <ul className={className}>{items.slice(0, limit).map((item) => children(item))}</ul>
      {rest > 0 && (
        <button type="button" className="link mt-1 text-xs" onClick={() => setLimit(limit + PAGE)}>
          {rest > PAGE ? `Show ${PAGE} of ${formatCount(rest)} more` : `Show ${rest} more`}
        </button>
      )}
    </>
  );
}
