import type { ComponentProps, ReactNode } from 'react';
import { RunAnchor } from '@/components/history/RunAnchor';
import { ViewLink } from '@/components/ui/ViewLink';
import type { BlockedByWaste } from '@/lib/api/jobs';
import { splitId } from '@/lib/api/paths';
import { jobViewChange, type ViewChange } from '@/lib/browser/view';
import { FILTER_NAMES } from '@/lib/judge/triage/filters';
import { inTheWayOf } from '@/lib/judge/triage/in-the-way';
import { blockInWords } from '@/lib/judge/triage/line';

const withoutPanel = (): ViewChange => jobViewChange(location.search, undefined);

/** To the capacity of a job's cluster. */
export function CapacityLink({ job, ...props }: { job: string } & ComponentProps<'a'>): ReactNode {
  return <ViewLink change={() => ({ ...withoutPanel(), view: 'capacity', cluster: splitId(job).cluster })} {...props} />;
}

interface Props {
  /** The id of the row of the job that waits, if it has one. */
  waiter: string | undefined;
  blocked: BlockedByWaste;
  tabIndex?: number;
}

/** Lists the jobs that are in the way, where they can be selected and cleaned up. */
export function WasteLink({ waiter, blocked, tabIndex }: Props): ReactNode {
  const [first, second] = blocked.jobs;
  if (!first) return blockInWords(blocked);
  const look = { tabIndex, className: 'link', children: blockInWords(blocked) };
  if (!second || !waiter) return <RunAnchor id={first} {...look} />;
  const noFilters = Object.fromEntries(FILTER_NAMES.map((name) => [name, null]));
  return <ViewLink change={() => ({ ...withoutPanel(), ...noFilters, view: null, cause: inTheWayOf(waiter) })} {...look} />;
}
