import type { ComponentProps, ReactNode } from 'react';
import { cx } from './cx';

const VARIANTS = {
  default:
    'border-line-strong bg-canvas text-ink not-aria-disabled:enabled:hover:bg-hover aria-pressed:border-accent aria-pressed:bg-accent-soft aria-pressed:text-accent',
  primary: 'border-transparent bg-accent text-canvas not-aria-disabled:enabled:hover:opacity-90',
  danger: 'border-transparent bg-danger text-canvas not-aria-disabled:enabled:hover:opacity-90',
  ghost: 'border-transparent text-muted hover:bg-hover hover:text-ink aria-pressed:bg-accent-soft aria-pressed:text-accent',
};

const SIZES = {
  sm: 'h-6 gap-1 px-2 text-xs',
  md: 'h-7 gap-1.5 px-2.5 text-sm pointer-coarse:h-9',
  lg: 'h-8 gap-1.5 px-3.5 text-sm pointer-coarse:h-10',
  icon: 'size-7 pointer-coarse:size-9',
};

export interface ButtonLook {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
}

/** For a link that looks like a button. */
export function buttonClass({ variant = 'default', size = 'md' }: ButtonLook = {}): string {
  return cx(
    'inline-flex shrink-0 items-center justify-center rounded-md border font-medium whitespace-nowrap',
    'disabled:cursor-not-allowed disabled:opacity-50 aria-disabled:cursor-not-allowed aria-disabled:opacity-50',
    VARIANTS[variant],
    SIZES[size],
    // A finger gets a larger target than is drawn.
    'pointer-coarse:relative pointer-coarse:after:absolute pointer-coarse:after:-inset-x-1 pointer-coarse:after:-inset-y-2',
  );
}

/** `aria-disabled` looks like `disabled` but keeps the focus and the click, so that the button can say why. */
export function Button({ variant, size, className, ...props }: ButtonLook & ComponentProps<'button'>): ReactNode {
  return <button type="button" className={cx(buttonClass({ variant, size }), className)} {...props} />;
}
