import type { ComponentProps, ReactNode } from 'react';
import { ViewLink } from '@/components/ui/ViewLink';
import { jobViewChange, type ViewChange } from '@/lib/browser/view';

/** Opens a job, or with `run` its record. */
export function runViewChange(id: string, run: string | undefined): ViewChange {
  return { ...jobViewChange(location.search, undefined), job: id, run };
}

export function RunAnchor({ id, run, ...props }: { id: string; run?: string } & ComponentProps<'a'>): ReactNode {
  return <ViewLink change={() => runViewChange(id, run)} {...props} />;
}
