import type { ReactNode } from 'react';
import { cx } from '@/components/ui/cx';

export type Ticked = 'all' | 'some' | 'none';

interface Props {
  label: string;
  ticked: Ticked;
  tabIndex?: number;
  disabled?: boolean;
  /** `range`: Shift was held. */
  onToggle(range: boolean): void;
  /** For its target, which is larger than the box. */
  className?: string;
}

export function SelectBox({
  label,
  ticked,
  onToggle,
  className = 'pointer-coarse:-m-3.5 pointer-coarse:p-3.5',
  ...box
}: Props): ReactNode {
  return (
    <label className={cx('-m-2 flex p-2', className)}>
      <input
        {...box}
        type="checkbox"
        aria-label={label}
        checked={ticked === 'all'}
        ref={(input) => void (input && (input.indeterminate = ticked === 'some'))}
        onChange={(event) => onToggle((event.nativeEvent as PointerEvent).shiftKey)}
        className={cx(
          'size-3.5',
          ticked === 'none' && 'opacity-45 group-hover:opacity-100 hover:opacity-100 focus-visible:opacity-100',
        )}
      />
    </label>
  );
}
