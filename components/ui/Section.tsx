import type { ReactNode } from 'react';

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="min-w-0">
      <h3 className="eyebrow mb-2 border-b pb-1.5">{title}</h3>
      {children}
    </section>
  );
}
