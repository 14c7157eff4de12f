import type { ReactNode } from 'react';

/** Cuts a long name at its start: pods and nodes differ only at the end. */
export function KeepEnd({ children }: { children: string }): ReactNode {
  return (
    <span dir="rtl" className="block truncate text-left">
      <bdi dir="ltr">{children}</bdi>
    </span>
  );
}
