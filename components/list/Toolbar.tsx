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

/** At the widths where one line only just holds the menus, the other buttons keep their icons alone. */
const TIGHT = { button: '@4xl:@max-6xl:px-1.5', words: '@4xl:@max-6xl:sr-only' };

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
  const tight: Partial<typeof TIGHT> = frame ? {} : TIGHT;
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
          <Kbd hint className={tight.words}>
            f
          </Kbd>
        </Button>
        {hasHistory && (
          <Button variant="ghost" title="Recently deleted" onClick={() => closeJob({ view: 'deleted' })} className={tight.button}>
            <Icon name="clock" />
            <span className={tight.words}>Recently deleted</span>
          </Button>
        )}
        {hasFilters(filters) && (
          <Button
            variant="ghost"
            aria-label="Clear filters"
            title="Clear filters"
            onClick={clearFilters}
            className={tight.button}
          >
            <Icon name="close" />
            <span className={tight.words}>Clear</span>
          </Button>
        )}
      </div>
      {frame && (
        <div className="ml-auto flex min-w-0 items-center gap-2 @max-4xl:[&>[data-testid=cluster]]:hidden">{frame.status}</div>
      )}
    </div>
  );
}
