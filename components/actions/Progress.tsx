import { type ReactNode, useState } from 'react';
import type { Plan } from '@/lib/api/actions';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { formatCount } from '@/lib/util/format';
import { podsDeleted } from './totals';

const MANY_PODS = 20;

export function Progress({ label, done, total }: { label: string; done: number; total: number }): ReactNode {
  return (
    <div>
      <p className="mb-1.5 flex justify-between gap-2">
        {label}
        <span className="shrink-0 text-muted tabular-nums">
          {formatCount(done)} of {formatCount(total)}
        </span>
      </p>
      <div
        role="progressbar"
        aria-label={label}
        aria-valuenow={done}
        aria-valuemax={total}
        className="h-1.5 overflow-hidden rounded-full bg-line"
      >
        <div
          className="h-full bg-accent motion-safe:transition-[width]"
          style={{ width: `${(100 * done) / Math.max(1, total)}%` }}
        />
      </div>
    </div>
  );
}

/** A Clean Up answers only at its end, so this follows the jobs' rows. Render it from the moment of the confirmation. */
export function PodProgress({ plans, done = [], rows }: { plans: Plan[]; done?: Plan[]; rows: JobsById | undefined }): ReactNode {
  const [before] = useState(rows);
  const pods = podsDeleted(plans, new Set(done), before, rows);
  if (pods.total === 0) return null;
  return (
    <div>
      <Progress label="Pods deleted" {...pods} />
      {pods.done === 0 && pods.total >= MANY_PODS && (
        <p className="mt-1.5 text-xs text-muted">
          First the last lines of their logs are saved, if the history is on. For many pods this takes some time.
        </p>
      )}
    </div>
  );
}

/** Above the buttons, so that it stays in view however far a long plan is scrolled. */
export function ProgressStrip({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-col gap-3 border-t px-5 py-3 empty:hidden">{children}</div>;
}
