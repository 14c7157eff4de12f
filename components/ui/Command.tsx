import type { ReactNode } from 'react';
import { cx } from './cx';

/** A command to copy. Each flag stays whole, as a browser would break the line between its two dashes. */
export function Command({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <code className={cx('font-mono text-xs whitespace-pre-wrap wrap-anywhere', className)}>
      {text.split(/(?<=\s)(--?\w*)/).map((part, position) => (
        <span key={position} className={cx(position % 2 === 1 && 'whitespace-nowrap')}>
          {part}
        </span>
      ))}
    </code>
  );
}
