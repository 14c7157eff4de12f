import type { ReactNode } from 'react';
import { Placeholder } from '@/components/ui/states';
import type { NoMatch } from '@/lib/api/search';

export function NoMatchNote({ noMatch, action }: { noMatch: NoMatch; action?: ReactNode }): ReactNode {
  return (
    <Placeholder icon="search" role="status" title={noMatch.message} action={action}>
      {noMatch.notes.join(' ')}
    </Placeholder>
  );
}

export function BadSearch({ problem }: { problem: string }): ReactNode {
  return (
    <Placeholder icon="alert" tone="bg-warn-soft text-warn" role="status" title="This search cannot be read">
      {problem}
    </Placeholder>
  );
}
