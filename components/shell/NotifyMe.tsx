import { type ReactNode, useState } from 'react';
import { Button, type ButtonLook } from '@/components/ui/Button';
import { cx } from '@/components/ui/cx';
import { Icon } from '@/components/ui/Icon';
import { askPermission, setWish, useIsNotified, type Wish } from '@/lib/browser/notification-wishes';
import { useSession } from '@/lib/browser/session';

const ASKING = 'The browser is asking for your permission. Look beside its address bar.';

interface Props {
  wish: Wish;
  /** It follows "when". */
  what: string;
  look?: ButtonLook;
  className?: string;
}

export function NotifyMe({ wish, what, look, className }: Props): ReactNode {
  const isOn = useIsNotified(wish);
  const source = useSession()?.source;
  const [problem, setProblem] = useState<string>();
  async function toggle(): Promise<void> {
    const refusal = isOn ? undefined : await askPermission(() => setProblem(ASKING));
    setProblem(refusal);
    if (!refusal) setWish(wish, !isOn);
  }

  if (source !== 'cluster' && source !== 'sandbox') return null;
  return (
    <span className={cx('relative flex', className)}>
      <Button
        {...look}
        aria-pressed={isOn}
        title={`A notification when ${what}. Keep a tab of Trainwatch open; it may be hidden.`}
        className="@max-2xl:gap-0 @max-2xl:text-[0px]"
        onClick={toggle}
        onBlur={() => setProblem(undefined)}
      >
        <Icon name="bell" />
        Notify me
      </Button>
      {problem && (
        <span role="alert" className="absolute top-full right-0 z-30 w-56 rounded-md border bg-canvas p-2 text-xs text-ink">
          {problem}
        </span>
      )}
    </span>
  );
}
