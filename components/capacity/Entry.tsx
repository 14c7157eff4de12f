import type { ReactNode } from 'react';

interface Props {
  name: string;
  /** Below the name. */
  aside: ReactNode;
  children: ReactNode;
}

/** A GPU model or a queue: what it is on the left, and its figures on the right. */
export function Entry({ name, aside, children }: Props): ReactNode {
  return (
    <article
      aria-label={name}
      className="grid grid-cols-1 gap-x-8 gap-y-2.5 border-b py-3.5 @3xl:grid-cols-[15rem_minmax(0,1fr)]"
    >
      <div className="wrap-anywhere">
        <h4 className="font-semibold">{name}</h4>
        {aside}
      </div>
      <div className="@container grid grid-cols-1 content-start gap-2.5">{children}</div>
    </article>
  );
}
