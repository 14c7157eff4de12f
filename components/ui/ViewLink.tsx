import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { changedSearch, setView, type ViewChange } from '@/lib/browser/view';

/** A link to another view of this page. `change` is worked out again at the click, as the address may have changed since. */
export function ViewLink({ change, ...props }: { change(): ViewChange } & ComponentProps<'a'>): ReactNode {
  function open(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    setView(change(), { push: true });
  }
  return <a href={changedSearch(location.search, change())} onClick={open} {...props} />;
}
