import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { changedSearch, jobViewChange, setView, type ViewChange } from '@/lib/browser/view';

/** Opens a job, or with `run` its record. */
export function runViewChange(id: string, run: string | undefined): ViewChange {
  return { ...jobViewChange(location.search, undefined), job: id, run };
}

export function RunAnchor({ id, run, ...props }: { id: string; run?: string } & ComponentProps<'a'>): ReactNode {
  function open(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    setView(runViewChange(id, run), { push: true });
  }
  return <a href={changedSearch(location.search, runViewChange(id, run))} onClick={open} {...props} />;
}
