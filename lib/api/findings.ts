/** Status and pods contradict each other or the job's policy. Worst first. */
export const DISAGREEMENT_CODES = [
  'completion-not-recorded',
  'failure-not-recorded',
  'orphaned-pods',
  'conflicting-conditions',
  'failed-despite-retry',
  'failed-despite-success',
  'succeeded-prematurely',
  'stuck-transition',
  'pods-outlive-job',
  'policy-not-applied',
  'status-missing',
  'running-without-pods',
  'running-not-recorded',
  'replica-counts-differ',
] as const;

/** Status and pods agree, but something may need attention. Worst first. */
export const NOTICE_CODES = [
  'training-stalled',
  'loss-not-finite',
  'node-lost',
  'sidecar-blocks-completion',
  'pods-cannot-start',
  'partial-gang',
  'crash-looping',
  'replica-lost',
  'pod-churn',
  'stuck-initializing',
  'node-unhealthy',
  'gpus-idle',
  'pod-stuck-terminating',
  'pods-kept-by-policy',
  'replica-out-of-step',
  'not-reconciled',
  'start-stalled',
  'ttl-overdue',
  'waiting-in-queue',
] as const;

export const FINDING_CODES = [...DISAGREEMENT_CODES, ...NOTICE_CODES] as const;

export type FindingCode = (typeof FINDING_CODES)[number];

/** `info` explains, and never asks for attention. */
export type Severity = 'disagreement' | 'notice' | 'info';

export function severityOf(code: FindingCode): Severity {
  if (code === 'waiting-in-queue') return 'info';
  return DISAGREEMENT_CODES.some((disagreement) => disagreement === code) ? 'disagreement' : 'notice';
}
