import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { setFilters } from '@/lib/browser/filters';
import { useClusterNames } from '@/lib/browser/session';
import { useViewParam } from '@/lib/browser/view';

const LABELS = { cluster: 'Cluster', namespace: 'Namespace', kind: 'Kind', state: 'State', finding: 'Finding' } as const;

export function FilterMenu({
  name,
  value,
  choices,
}: {
  name: keyof typeof LABELS;
  value: string | undefined;
  choices: string[];
}): ReactNode {
  // A link may name a value that no job has at the moment.
  const options = value && !choices.includes(value) ? [value, ...choices] : choices;
  return (
    <span className={cx('relative flex max-w-full shrink-0 items-center', value ? 'text-accent' : 'text-muted')}>
      <select
        aria-label={LABELS[name]}
        value={value ?? ''}
        onChange={(event) => setFilters({ [name]: event.target.value })}
        className={cx(
          'h-7 w-full min-w-0 pointer-coarse:h-9 cursor-pointer appearance-none truncate rounded-md border pr-6 pl-2 field-sizing-content *:bg-canvas *:text-ink',
          value ? 'border-accent bg-accent-soft font-medium' : 'border-line-strong bg-canvas hover:bg-hover @4xl:max-w-48',
        )}
      >
        <option value="">Any {name}</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
      <Icon name="chevronDown" size={12} className="pointer-events-none absolute right-2" />
    </span>
  );
}

/** Every view has it. */
export function ClusterMenu(): ReactNode {
  const names = useClusterNames();
  const chosen = useViewParam('cluster');
  return names && <FilterMenu name="cluster" value={chosen} choices={names} />;
}
