import type { ReactNode } from 'react';
import { Section } from '@/components/ui/Modal';
import { ShowMore } from '@/components/ui/ShowMore';
import { Callout } from '@/components/ui/states';
import type { Plan } from '@/lib/api/actions';
import { formatCount, plural } from '@/lib/util/format';
import { isDone } from './BulkRow';
import { Figures, Warnings } from './PlanView';
import { combinedWarnings } from './totals';
import type { BulkItem } from './useBulk';
import { displayName, figuresOf } from './wording';

export function CombinedPlan({ plans }: { plans: Plan[] }): ReactNode {
  return (
    <>
      <Figures figures={[['Jobs', plans.length], ...figuresOf(plans)]} />
      <Warnings warnings={combinedWarnings(plans)} />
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
