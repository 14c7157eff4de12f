import type { ReactNode } from 'react';

interface Props {
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): void;
  children: ReactNode;
}

/** A choice that changes what is planned. */
export function Choice({ checked, disabled, onChange, children }: Props): ReactNode {
  return (
    <label className="flex w-fit items-start gap-2 py-1 pointer-coarse:py-2.5">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={(event) => onChange(event.target.checked)}
        className="mt-0.75 size-3.5 shrink-0"
      />
      <span>{children}</span>
    </label>
  );
}
