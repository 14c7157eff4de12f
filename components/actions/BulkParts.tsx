import type { ReactNode } from 'react';
import { Section } from '@/components/ui/Modal';
import { ShowMore } from '@/components/ui/ShowMore';
import { Callout } from '@/components/ui/states';
import type { Plan } from '@/lib/api/actions';
import { formatCount, plural } from '@/lib/util/format';
import { isDone } from './BulkRow';
import { Figures, Warnings } from './PlanView';
import type { BulkItem } from './useBulk';
import { displayName, figuresOf } from './wording';

export function Progress({ label, done, total }: { label: string; done: number; total: number }): ReactNode {
  return (
    <div>
      <p className="mb-1.5 flex justify-between">
        {label}
        <span className="text-muted tabular-nums">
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

export function CombinedPlan({ plans }: { plans: Plan[] }): ReactNode {
  const jobsWarned = new Map<string, string[]>();
  for (const plan of plans) {
    for (const warning of plan.warnings) jobsWarned.set(warning, [...(jobsWarned.get(warning) ?? []), plan.job]);
  }
  const whom = ([first = '', ...rest]: string[]): string =>
    rest.length === 0 ? displayName(first) : plural(rest.length + 1, 'job');
  return (
    <>
      <Figures figures={[['Jobs', plans.length], ...figuresOf(plans)]} />
      <Warnings warnings={[...jobsWarned].map(([warning, jobs]) => `${warning} (${whom(jobs)})`)} />
    </>
  );
}

export function Summary({ items }: { items: BulkItem[] }): ReactNode {
  const done = items.filter(isDone).length;
  const notStarted = items.filter(({ reply }) => !reply).length;
  const unknown = items.filter(({ reply }) => reply?.kind === 'unknown').length;
  const troubled = items.length - done - notStarted - unknown;
  return (
    <Callout tone={done === items.length ? 'ok' : 'warn'} role="status">
      <b className="font-semibold">
        {formatCount(done)} of {plural(items.length, 'job')} done.
      </b>
      {troubled > 0 && ` ${plural(troubled, 'needs', 'need')} attention.`}
      {unknown > 0 && ` The outcome of ${formatCount(unknown)} is not known.`}
      {notStarted > 0 && ` Stopped: ${formatCount(notStarted)} not started.`}
    </Callout>
  );
}

export function LeftOut({ items }: { items: BulkItem[] }): ReactNode {
  return (
    <Section title={`Left out: ${plural(items.length, 'job')}`}>
      <ShowMore items={items} first={8} className="flex flex-col gap-1 text-xs">
        {({ id, kindLabel, leftOut }) => (
          <li key={id} className="wrap-anywhere">
            <span className="mr-1 font-medium">{displayName(id)}</span>{' '}
            <span className="text-muted">
              {kindLabel}. {leftOut}
            </span>
          </li>
        )}
      </ShowMore>
    </Section>
  );
}
