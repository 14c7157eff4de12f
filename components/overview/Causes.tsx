import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { Icon } from '@/components/ui/Icon';
import { RelativeTime } from '@/components/ui/RelativeTime';
import { toggleFilter } from '@/lib/browser/filters';
import { plural } from '@/lib/browser/format';
import type { Cause } from '@/lib/triage/causes';

const SHOWN_AT_FIRST = 2;

export function Causes({ causes, chosen }: { causes: Cause[]; chosen: string | undefined }): ReactNode {
  const [expanded, setExpanded] = useState(false);
  if (causes.length === 0) return null;
  const shown = causes.filter(({ id }, index) => expanded || index < SHOWN_AT_FIRST || id === chosen);
  return (
    <ul
      aria-label="Common causes"
      className="max-h-44 shrink-0 divide-y divide-warn/20 overflow-y-auto border-b border-warn/30 bg-warn-soft"
    >
      {shown.map((cause, index) => (
        <li key={cause.id} className="flex min-h-8.5 items-center gap-2 pr-3 pl-4 max-sm:py-1">
          <Icon name="alert" className="text-warn" />
          <p title={`${cause.headline}. ${cause.advice}`} className="min-w-0 flex-1 sm:truncate">
            <b className="font-semibold">{cause.headline}.</b>{' '}
            <span className="max-sm:hidden">
              {cause.advice} The first was <RelativeTime time={cause.since} ago />.
            </span>
          </p>
          {index === shown.length - 1 && shown.length < causes.length && (
            <Button size="sm" variant="ghost" onClick={() => setExpanded(true)}>
              {causes.length - shown.length} more
            </Button>
          )}
          <Button size="sm" aria-pressed={cause.id === chosen} onClick={() => toggleFilter('cause', cause.id)}>
            Show {plural(cause.jobs.length, 'job')}
          </Button>
        </li>
      ))}
    </ul>
  );
}
