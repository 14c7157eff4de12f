import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import type { GpuModel } from '@/lib/api/capacity';
import { describeGangs, headlineOf, type Part, PARTS, partsOf } from '@/lib/judge/triage/capacity-words';
import { formatCount, plural } from '@/lib/util/format';
import { Entry } from './Entry';
import { Holders } from './Holders';

const LOOKS: Record<Part, string> = {
  training: 'bg-ok',
  startingOrStopping: 'bg-accent',
  wasted: 'bg-danger',
  others: 'bg-faint',
  unavailable: 'bg-redone',
  unknown: 'hatched',
  free: 'border border-faint',
};

export function ModelEntry({ model, isCurrent }: { model: GpuModel; isCurrent: boolean }): ReactNode {
  const { resource, nodes, isShare, tainted } = model;
  const parts = partsOf(model);
  const [figure, rest] = headlineOf(model, isCurrent);
  const about = [model.model && resource, nodes !== undefined && plural(nodes, 'node'), isShare && 'parts of GPUs'];
  return (
    <Entry
      name={model.model ?? resource ?? 'Other devices'}
      aside={
        <>
          <p className="text-xs text-muted">{about.filter(Boolean).join(' · ')}</p>
          <p data-testid="free" className="mt-1">
            <b className="mr-0.5 text-[1.375rem] leading-7 font-semibold tracking-tight tabular-nums">{figure}</b> {rest}
          </p>
          <p title="The most that would fit now, by GPUs alone" className="text-xs whitespace-pre-line text-muted">
            {isCurrent && describeGangs(model).join('\n')}
          </p>
        </>
      }
    >
      {/* The legend says the same. */}
      <div aria-hidden className="mt-0.5 flex h-4 gap-0.5">
        {parts.map(([part, gpus]) => (
          <span key={part} className={cx('min-w-1 rounded-xs', LOOKS[part])} style={{ flex: gpus }} />
        ))}
      </div>
      <ul aria-label="What the GPUs do" className="flex flex-wrap gap-x-4 gap-y-1 text-xs">
        {parts.map(([part, gpus]) => (
          <li key={part} className="flex items-center gap-1.5">
            <span className={cx('size-2.5 rounded-xs', LOOKS[part])} />
            {PARTS[part]} <b className="font-semibold tabular-nums">{formatCount(gpus)}</b>
          </li>
        ))}
      </ul>
      {tainted && (
        <p className="text-xs text-muted wrap-anywhere">
          Of the free ones, {plural(tainted.gpus, 'needs', 'need')} a toleration for {tainted.taints.join(', ')}.
        </p>
      )}
      <div className="mt-1 grid grid-cols-1 gap-x-8 gap-y-3 empty:hidden @xl:grid-cols-2">
        <Holders title="Wasted by" listing={model.wasters} />
        <Holders title="Held by others" listing={model.holders} />
      </div>
    </Entry>
  );
}
