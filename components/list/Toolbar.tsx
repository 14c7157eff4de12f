import { type ReactNode, useMemo, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { Kbd } from '@/components/ui/Kbd';
import type { JobSummary } from '@/lib/api/jobs';
import { useHasHistory } from '@/lib/browser/session';
import { clearFilters, toggleFilter } from '@/lib/browser/filters';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { closeJob, setView } from '@/lib/browser/view';
import { filterChoices, type Filters, hasFilters } from '@/lib/judge/triage/filters';
import { waiterOf } from '@/lib/judge/triage/in-the-way';
import { ClusterMenu, FilterMenu } from './FilterMenu';
import { Mine } from './Mine';
import { SearchBox, type SearchHandlers } from './SearchBox';

/** Inside the Kubeflow dashboard, which has the header and the namespace picker. */
export interface Frame {
  namespace: string | undefined;
  allNamespaces: boolean;
  /** What our own header would hold. */
  status: ReactNode;
  tools: ReactNode;
}

const MENUS = ['namespace', 'kind', 'state', 'finding'] as const;

interface Props {
  jobs: JobSummary[];
  filters: Filters;
  frame: Frame | undefined;
  search: SearchHandlers;
}

export function Toolbar({ jobs, filters, frame, search }: Props): ReactNode {
  const [menusShown, setMenusShown] = useState(false);
  const hasHistory = useHasHistory();
  const choices = useMemo(() => filterChoices(jobs), [jobs]);
  const menus = MENUS.filter((name) => name !== 'namespace' || !frame);
  const menusInUse = [...menus, 'cluster' as const].filter((name) => filters[name]).length;
  useShortcuts({
    f: () => toggleFilter('show', 'faults'),
  });

  return (
    // Nothing here shrinks: what does not fit goes to the next line.
    <div role="search" className="flex shrink-0 flex-wrap items-center gap-2 border-b py-2 pr-3 pl-4">
      <SearchBox {...search} />
      <Mine owners={choices.owner} chosen={filters.owner} />
      <Button aria-expanded={menusShown} onClick={() => setMenusShown(!menusShown)} className="@4xl:hidden">
        <Icon name="filter" />
        Filters{hasFilters({ ...filters, q: undefined }) && <span className="text-accent">{menusInUse || 'on'}</span>}
      </Button>
      <div
        className={cx(
          'order-last w-full flex-wrap items-center gap-2 @max-4xl:*:grow',
          menusShown ? 'flex' : 'hidden',
          // In a frame the first line also has what the header would.
          frame ? '@4xl:flex @7xl:contents' : '@4xl:contents',
        )}
      >
        {frame?.namespace && (
          <Button
            aria-pressed={frame.allNamespaces}
            onClick={() =>
              frame.allNamespaces
                ? closeJob({ scope: null, namespace: null, ...(waiterOf(filters.cause) && { cause: null }) })
                : setView({ scope: 'all' }, { push: true })
            }
          >
            All my namespaces
          </Button>
        )}
        <ClusterMenu />
        {menus.map((name) => (
          <FilterMenu key={name} name={name} value={filters[name]} choices={choices[name]} />
        ))}
        <Button aria-pressed={filters.show === 'faults'} onClick={() => toggleFilter('show', 'faults')}>
          Needs attention
          <Kbd hint>f</Kbd>
        </Button>
        {hasHistory && (
          <Button variant="ghost" onClick={() => closeJob({ view: 'deleted' })}>
            <Icon name="clock" />
            Recently deleted
          </Button>
        )}
        {hasFilters(filters) && (
          <Button variant="ghost" aria-label="Clear filters" onClick={clearFilters}>
            Clear
          </Button>
        )}
      </div>
      {frame && (
        <div className="ml-auto flex min-w-0 items-center gap-2 @max-4xl:[&>[data-testid=cluster]]:hidden">{frame.status}</div>
      )}
    </div>
  );
}
