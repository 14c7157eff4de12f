import { type ReactNode, useEffect, useState } from 'react';
import { copyText } from '@/lib/browser/clipboard';
import { Button, type ButtonLook } from './Button';
import { Icon, type IconName } from './Icon';
import { cx } from './cx';

interface Props extends ButtonLook {
  /** A function delays the work until the click. */
  text: string | (() => string);
  /** With `size="icon"`, the label is not drawn. */
  label: string;
  /** Shown on hover, in place of the label. */
  hint?: string;
  icon?: IconName;
  className?: string;
}

export function CopyButton({ text, label, hint, icon = 'copy', size = 'sm', ...look }: Props): ReactNode {
  const [outcome, setOutcome] = useState<'Copied' | 'Could not copy'>();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(): Promise<void> {
    setOutcome((await copyText(typeof text === 'string' ? text : text())) ? 'Copied' : 'Could not copy');
  }

  return (
    <Button
      {...look}
      size={size}
      onClick={copy}
      aria-label={label}
      title={outcome ?? hint ?? label}
      className={cx('relative', look.className)}
    >
      {outcome === undefined && <Icon name={icon} />}
      {outcome === 'Copied' && <Icon name="check" className="text-ok" />}
      {outcome === 'Could not copy' && <Icon name="cross" className="text-danger" />}
      {size !== 'icon' && label}
      <span role="status" className="sr-only">
        {outcome}
      </span>
    </Button>
  );
}
