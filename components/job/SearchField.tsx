import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';

interface Props extends ComponentProps<'input'> {
  onEnter?(backwards: boolean): void;
}

/** The page's shortcuts are off while a field has the focus, so Esc leaves this one and keeps what was typed. */
export function SearchField({ onEnter, className, ...props }: Props): ReactNode {
  function onKeyDown(event: KeyboardEvent<HTMLInputElement>): void {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Enter') onEnter?.(event.shiftKey);
    if (event.key !== 'Escape') return;
    event.preventDefault();
    event.currentTarget.closest<HTMLElement>('[role=tabpanel]')?.focus();
  }
  return <input type="search" className={`field ${className ?? ''}`} onKeyDown={onKeyDown} {...props} />;
}
