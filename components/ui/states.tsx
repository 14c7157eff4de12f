import type { ReactNode } from 'react';
import { RequestError } from '@/lib/browser/api';
import { messageOf } from '@/lib/util/errors';
import { Button } from './Button';
import { cx } from './cx';
import { Icon, type IconName } from './Icon';

interface StateProps {
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

/** Fills a region that has nothing else to show. */
export function Placeholder({
  icon,
  tone = 'bg-hover text-muted',
  role,
  title,
  children,
  action,
}: StateProps & { icon: IconName; tone?: string; role?: 'status' | 'alert' }): ReactNode {
  return (
    <div role={role} className="mx-auto flex max-w-lg flex-col items-center gap-1.5 px-6 py-12 text-center">
      <span className={cx('mb-1.5 grid size-9 place-items-center rounded-full', tone)}>
        <Icon name={icon} size={18} />
      </span>
      <p className="font-semibold wrap-anywhere">{title}</p>
      {children && <div className="text-muted wrap-anywhere">{children}</div>}
      {action && <div className="mt-2 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}

export function Loading({ children = 'Loading…' }: { children?: ReactNode }): ReactNode {
  return (
    <div role="status" className="flex items-center justify-center gap-2 px-6 py-12 text-muted">
      <Icon name="spinner" />
      {children}
    </div>
  );
}

export function Empty(props: StateProps): ReactNode {
  return <Placeholder icon="inbox" {...props} />;
}

export function Forbidden(props: StateProps): ReactNode {
  return <Placeholder icon="lock" tone="bg-warn-soft text-warn" role="status" {...props} />;
}

/** A request that failed. A 403 is drawn as Forbidden. */
export function ErrorState({ title, error, onRetry }: { title: string; error: unknown; onRetry?: () => void }): ReactNode {
  if (error instanceof RequestError && error.status === 403) return <Forbidden title="Not allowed">{error.message}</Forbidden>;
  return (
    <Placeholder
      icon="alert"
      tone="bg-danger-soft text-danger"
      role="alert"
      title={title}
      action={onRetry && <Button onClick={() => onRetry()}>Try again</Button>}
    >
      {messageOf(error)}
    </Placeholder>
  );
}

export const REMARK_LOOKS = {
  danger: { icon: 'alert', box: 'border-danger/30 bg-danger-soft', mark: 'text-danger' },
  warn: { icon: 'alert', box: 'border-warn/30 bg-warn-soft', mark: 'text-warn' },
  ok: { icon: 'check', box: 'border-ok/30 bg-ok-soft', mark: 'text-ok' },
  accent: { icon: 'info', box: 'border-accent/20 bg-accent-soft', mark: 'text-accent' },
  info: { icon: 'info', box: 'bg-subtle', mark: 'text-muted' },
} as const;

export interface Remark {
  tone: keyof typeof REMARK_LOOKS;
  icon?: IconName;
  children: ReactNode;
}

export function RemarkIcon({ tone, icon = REMARK_LOOKS[tone].icon }: Omit<Remark, 'children'>): ReactNode {
  return <Icon name={icon} className={cx('mt-0.75', REMARK_LOOKS[tone].mark)} />;
}

/** A remark within other content. */
export function Callout({ tone, icon, role, children }: Remark & { role?: 'status' | 'alert' }): ReactNode {
  return (
    <div role={role} className={cx('flex gap-2 rounded-md border px-3 py-2', REMARK_LOOKS[tone].box)}>
      <RemarkIcon tone={tone} icon={icon} />
      <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
    </div>
  );
}
