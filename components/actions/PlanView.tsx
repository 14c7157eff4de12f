import type { ReactNode } from 'react';
import { CopyButton } from '@/components/ui/CopyButton';
import { Icon } from '@/components/ui/Icon';
import { Section } from '@/components/ui/Modal';
import { ShowMore } from '@/components/ui/ShowMore';
import type { Plan } from '@/lib/api/actions';
import { groupBy } from '@/lib/util/collections';
import { formatCount } from '@/lib/util/format';
import { asScript, type Figure, figuresOf } from './wording';

const CODE = 'rounded-md border bg-subtle px-3 py-2 font-mono text-xs leading-5 whitespace-pre-wrap wrap-anywhere';

export function Figures({ figures }: { figures: Figure[] }): ReactNode {
  if (figures.length === 0) return null;
  return (
    <dl className="flex divide-x border-y py-2.5 first:border-t-0 first:pt-0 first:pb-3.5">
      {figures.map(([label, count]) => (
        <div
          key={label}
          className="flex flex-1 flex-col-reverse justify-end px-2.5 first:pl-0 last:pr-0 max-sm:flex-auto sm:px-4"
        >
          <dt className="text-xs text-muted">{label}</dt>
          <dd className={`text-lg leading-6 font-semibold tabular-nums ${count === 0 ? 'text-muted' : ''}`}>
            {formatCount(count)}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <div className="rounded-md border border-warn/30 bg-warn-soft px-3 py-2">
      <ShowMore items={[...new Set(warnings)]} first={8} className="flex flex-col gap-1">
        {(warning) => (
          <li key={warning} className="flex gap-2 wrap-anywhere">
            <Icon name="alert" label="Warning" className="mt-0.75 text-warn" />
            {warning}
          </li>
        )}
      </ShowMore>
    </div>
  );
}

/** For the right of a section's title. */
export function CopyAside(props: { label: string; text: string | (() => string) }): ReactNode {
  return <CopyButton variant="ghost" className="-my-1 -mr-2" {...props} />;
}

function PodNames({ names }: { names: string[] }): ReactNode {
  return (
    <ShowMore items={names} first={12} className="flex flex-wrap gap-1">
      {(name) => (
        <li key={name} className="rounded bg-hover px-1.5 py-0.5 font-mono text-xs wrap-anywhere">
          {name}
        </li>
      )}
    </ShowMore>
  );
}

function KeptPods({ kept }: { kept: Plan['podsKept'] }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      {[...groupBy(kept, ({ why }) => why)].map(([reason, pods]) => (
        <div key={reason}>
          <PodNames names={pods.map(({ name }) => name)} />
          <p className="mt-1 text-xs text-muted">{reason}</p>
        </div>
      ))}
    </div>
  );
}

function Steps({ steps }: { steps: Plan['steps'] }): ReactNode {
  const commands = asScript(steps);
  return (
    <Section title="Steps" aside={<CopyAside label="Copy as kubectl" text={commands} />}>
      <ShowMore items={[...steps.entries()]} first={6} className="flex flex-col gap-1">
        {([index, { description }]) => (
          <li key={index} className="flex gap-2 wrap-anywhere">
            <span className="min-w-4 shrink-0 text-muted tabular-nums">{index + 1}.</span>
            {description}
          </li>
        )}
      </ShowMore>
      <details className="group mt-2">
        <summary className="flex w-fit list-none items-center gap-1 text-xs text-muted hover:text-ink">
          <Icon name="chevronRight" size={12} className="group-open:rotate-90" />
          The same as kubectl commands
        </summary>
        <pre className={`mt-1.5 ${CODE}`}>{commands}</pre>
      </details>
    </Section>
  );
}

export function PlanDetails({ plan }: { plan: Plan }): ReactNode {
  return (
    <>
      {plan.steps.length > 0 && <Steps steps={plan.steps} />}
      {plan.copy && (
        <Section title="The copy" aside={<CopyAside label="Copy YAML" text={plan.copy.manifest} />}>
          <pre className={CODE}>{plan.copy.manifest}</pre>
        </Section>
      )}
      {plan.pods.length > 0 && (
        <Section title="Pods to delete">
          <PodNames names={plan.pods} />
        </Section>
      )}
      {plan.podsRemovedByOperator.length > 0 && (
        <Section title="Pods that the operator then deletes">
          <PodNames names={plan.podsRemovedByOperator} />
        </Section>
      )}
      {plan.podsKept.length > 0 && (
        <Section title="Pods that stay">
          <KeptPods kept={plan.podsKept} />
        </Section>
      )}
    </>
  );
}

export function PlanView({ plan }: { plan: Plan }): ReactNode {
  return (
    <>
      <p className="wrap-anywhere">{plan.reason}</p>
      <Figures figures={figuresOf([plan])} />
      <Warnings warnings={plan.warnings} />
      <PlanDetails plan={plan} />
    </>
  );
}
