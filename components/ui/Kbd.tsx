import type { ReactNode } from 'react';
import { cx } from './cx';

/** With `hint`, it sits inside a control: it is no part of that control's name, and a phone does not show it. */
export function Kbd({ children, hint, className }: { children: ReactNode; hint?: boolean; className?: string }): ReactNode {
  return (
    <kbd
      aria-hidden={hint}
      className={cx(
        'inline-flex h-4.5 min-w-4.5 items-center justify-center rounded border bg-subtle px-1 font-sans text-[0.6875rem] leading-none font-normal text-muted',
        hint && 'max-sm:hidden',
        className,
      )}
    >
      {children}
    </kbd>
  );
}
