import type { ReactNode } from 'react';
import type { Severity } from '@/lib/api/findings';
import { BEING_DELETED, type JobState, type PodPhase } from '@/lib/api/jobs';
import { cx } from './cx';
import { Icon, type IconName } from './Icon';

export interface Look {
  icon: IconName;
  /** A text colour class. */
  tone: string;
}

export type MarkedPhase = PodPhase | 'Terminating' | 'Missing';

export const PHASE_LOOKS: Record<MarkedPhase, Look> = {
  Running: { icon: 'dot', tone: 'text-ok' },
  Pending: { icon: 'ring', tone: 'text-warn' },
  Succeeded: { icon: 'check', tone: 'text-accent' },
  Failed: { icon: 'cross', tone: 'text-danger' },
  Unknown: { icon: 'question', tone: 'text-warn' },
  Terminating: { icon: 'half', tone: 'text-muted' },
  Missing: { icon: 'dashedRing', tone: 'text-muted' },
};

export const STATE_LOOKS: Record<JobState, Look> = {
  Unknown: PHASE_LOOKS.Unknown,
  Pending: PHASE_LOOKS.Pending,
  Running: PHASE_LOOKS.Running,
  Restarting: { icon: 'restart', tone: 'text-warn' },
  Suspended: { icon: 'pause', tone: 'text-muted' },
  Finishing: { icon: 'half', tone: 'text-accent' },
  Succeeded: PHASE_LOOKS.Succeeded,
  Failed: PHASE_LOOKS.Failed,
  Deleted: { icon: 'gone', tone: 'text-muted' },
};

export const SEVERITY_LOOKS: Record<Severity | 'error', Look & { word: string }> = {
  disagreement: { icon: 'triangle', tone: 'text-warn', word: 'Status is wrong' },
  notice: { icon: 'diamond', tone: 'text-warn', word: 'Needs attention' },
  info: { icon: 'info', tone: 'text-muted', word: 'Information' },
  error: { icon: 'alert', tone: 'text-warn', word: 'Not judged' },
};

interface StateBadgeProps {
  state: JobState;
  /** The job's own word for its state, where it has one. */
  phase?: string;
  /** Its pods could not be checked, so it gets no reassuring colour. */
  unverified?: boolean;
  className?: string;
}

/** What the job says. */
export function StateBadge({ state, phase, unverified, className }: StateBadgeProps): ReactNode {
  const { icon, tone } = phase === BEING_DELETED ? PHASE_LOOKS.Terminating : STATE_LOOKS[state];
  return (
    <span className={cx('inline-flex min-w-0 items-center gap-1', className)}>
      <Icon name={icon} className={unverified ? 'text-muted' : tone} />
      <span className="truncate">{phase ?? (state === 'Unknown' ? 'No status' : state)}</span>
    </span>
  );
}

/** A pod's phase. With children, they are its visible word; without, the shape is labelled. */
export function PhaseMark({ phase, children }: { phase: MarkedPhase; children?: ReactNode }): ReactNode {
  const { icon, tone } = PHASE_LOOKS[phase];
  if (children === undefined) return <Icon name={icon} className={tone} label={phase} />;
  return (
    <span className="inline-flex min-w-0 items-center gap-1">
      <Icon name={icon} className={tone} />
      {children}
    </span>
  );
}

interface SeverityMarkProps {
  severity: Severity | 'error';
  /** Colour follows cost, not severity. */
  isCostly?: boolean;
  className?: string;
}

export function SeverityMark({ severity, isCostly, className }: SeverityMarkProps): ReactNode {
  const { icon, tone, word } = SEVERITY_LOOKS[severity];
  return <Icon name={icon} className={cx(isCostly ? 'text-danger' : tone, className)} label={word} />;
}
