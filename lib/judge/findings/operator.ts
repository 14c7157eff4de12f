// What is known of why an operator has not acted.
import { PODS, QUEUE_TYPES } from '@/lib/model/objects/resources';
import type { ClusterEvent, Ms } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import { SECOND } from '@/lib/model/time';
import { counted } from '@/lib/util/words';
import { adviceOn } from './advice';
import { describeJob, type Candidate } from './candidate';

const EVENT_LAG = 5 * SECOND;
/** Warnings that report an outcome, a retry or a wait, not an operator's error. */
const ROUTINE_REASON =
  /(Restarting|JobFailed|Evicted|Exceeded|Pending|FailurePolicy(Action)?)$|^(ExitedWithCode|Unschedulable|FailedJobs|FailedIndexes|ReachedMaxRestarts|ExecuteAction|SettedPodTemplate)/;
const CONFLICT = /the object has been modified/;
const KUEUE_REASON = /Workload|^(Started|Stopped|Admitted)$/;

export const isTrainwatchEvent = ({ reason }: ClusterEvent): boolean => reason.startsWith('Trainwatch');

/** Sent by the job's operator, or by the controller of one of its children. */
export function isOperatorEvent(event: ClusterEvent): boolean {
  const isAboutOther = [PODS, ...QUEUE_TYPES].some(({ kind }) => kind === event.about.kind);
  return !isAboutOther && !isTrainwatchEvent(event) && !KUEUE_REASON.test(event.reason) && !/kueue/.test(event.source ?? '');
}

/** The operator's newest report of trouble, if it is not older than `since`. */
export function operatorWarning({ subject }: Reading, since: Ms | undefined): ClusterEvent | undefined {
  return subject.events.findLast(
    (event) =>
      event.type === 'Warning' &&
      (event.lastAt ?? 0) >= (since ?? 0) - EVENT_LAG &&
      isOperatorEvent(event) &&
      !CONFLICT.test(event.message) &&
      (!ROUTINE_REASON.test(event.reason) || subject.kind.isCreationFailure(event)),
  );
}

export function describeEvent({ reason, about, count, message }: ClusterEvent): string {
  return `Event ${reason} on ${about.kind} ${about.name}, ${counted(count, 'time')}: ${message}`;
}

export function checkOperator({ model }: Reading): string {
  const restart = model.restartHazard ?? 'Restarting it makes it reconcile every job again.';
  return `Check that ${model.operator} runs, and read its log for this job's name. ${restart}`;
}

type Unadvised = Omit<Candidate, 'nextStep'> & { nextStep?: string };

/**
 * For a finding that the operator should have prevented. Its own Warning comes first, and shows that it runs.
 * A next step that the finding already has stays: it is an action, or follows from a more specific cause.
 */
export function blameOperator(reading: Reading, finding: Unadvised, lead = ''): Candidate {
  const warning = operatorWarning(reading, finding.since ?? reading.model.stateSince);
  const command = finding.command ?? (finding.nextStep ? undefined : describeJob(reading));
  if (!warning) return { ...finding, command, nextStep: finding.nextStep ?? `${lead} ${checkOperator(reading)}`.trim() };
  return {
    ...finding,
    command,
    message: `${finding.message} The operator reports: ${warning.message}`,
    evidence: [...(finding.evidence ?? []), describeEvent(warning)],
    nextStep: finding.nextStep ?? adviceOn('create', warning.message),
  };
}
