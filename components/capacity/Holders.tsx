import { type ReactNode, useState } from 'react';
import { RunAnchor } from '@/components/history/RunAnchor';
import type { Holder, Listing, Named } from '@/lib/api/capacity';
import { describeUnnamed } from '@/lib/judge/triage/capacity-words';
import { formatCount } from '@/lib/util/format';

const SHOWN_AT_FIRST = 4;

/** A link if it has a row. Otherwise its kind says what it is. */
export function WorkloadName({ namespace, kind, name, job }: Named): ReactNode {
  if (job) {
    return (
      <RunAnchor id={job} title={kind} className="link">
        {namespace}/{name}
      </RunAnchor>
    );
  }
  return (
    <>
      <span className="text-muted">{kind}</span> {namespace}/{name}
    </>
  );
}

/** Who holds some GPUs, and how many each. Nothing if nobody does. */
export function Holders({ title, listing }: { title: string; listing: Listing<Holder> }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const { items } = listing;
  const unnamed = describeUnnamed(listing);
  if (items.length + unnamed.length === 0) return null;
  const shown = showsAll || items.length === SHOWN_AT_FIRST + 1 ? items : items.slice(0, SHOWN_AT_FIRST);
  return (
    <div className="min-w-0">
      <p className="flex justify-between border-b pb-1.5 text-xs font-medium text-muted">
        {title} <span aria-hidden>GPUs</span>
      </p>
      <ul aria-label={title} className="mt-1">
        {shown.map((holder) => (
          <li
            key={holder.job ?? `${holder.namespace}/${holder.kind}/${holder.name}`}
            className="flex items-baseline gap-3 py-0.5"
          >
            <span className="min-w-0 flex-1 wrap-anywhere">
              <WorkloadName {...holder} />
            </span>{' '}
            {holder.wasted ? <span className="shrink-0 text-xs text-danger">{formatCount(holder.wasted)} wasted</span> : null}{' '}
            {holder.idle ? <span className="shrink-0 text-xs font-medium text-warn">{formatCount(holder.idle)} idle</span> : null}{' '}
            <span className="shrink-0 tabular-nums">{formatCount(holder.gpus)}</span>
          </li>
        ))}
        {shown.length < items.length && (
          <li>
            <button type="button" className="link py-1 text-xs" onClick={() => setShowsAll(true)}>
              Show {formatCount(items.length - shown.length)} more
            </button>
          </li>
        )}
        {unnamed.map(({ words, gpus }) => (
          <li key={words} className="flex justify-between gap-3 py-0.5 text-muted">
            {words} <span className="tabular-nums">{formatCount(gpus)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
