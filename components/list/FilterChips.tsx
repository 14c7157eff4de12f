import type { ReactNode } from 'react';
import { displayName } from '@/components/actions/wording';
import { Button } from '@/components/ui/Button';
import { Icon } from '@/components/ui/Icon';
import { setFilters } from '@/lib/browser/filters';
import { COUNTS } from '@/lib/judge/triage/counts';
import type { Filters } from '@/lib/judge/triage/filters';
import { waiterOf } from '@/lib/judge/triage/in-the-way';

const WITHOUT_MENU = ['owner', 'team', 'sweep', 'cause', 'show'] as const;
const SHOWN_BY_A_BUTTON: readonly (string | undefined)[] = ['faults', ...COUNTS];

/** No filter may hide jobs without being in view. */
export function FilterChips({ filters }: { filters: Filters }): ReactNode {
  const names = WITHOUT_MENU.filter((name) => filters[name] && !(name === 'show' && SHOWN_BY_A_BUTTON.includes(filters.show)));
  if (names.length === 0) return null;
  const waiter = waiterOf(filters.cause);
  return (
    <div role="group" aria-label="Other filters" className="flex shrink-0 flex-wrap gap-2 border-b py-1.5 pr-3 pl-4">
      {names.map((name) => (
        <Button
          key={name}
          size="sm"
          title="Remove this filter"
          onClick={() => setFilters({ [name]: undefined })}
          className="max-w-full"
        >
          <span className="truncate">
            <span className="text-muted">{name === 'cause' && waiter ? 'in the way of' : name}:</span>{' '}
            {name === 'cause' && waiter ? displayName(waiter) : filters[name]}
          </span>
          <Icon name="close" size={12} />
        </Button>
      ))}
    </div>
  );
}
