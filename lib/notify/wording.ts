// A fault in words. The messages of findings and diagnoses often hold a log line or an Event, so by default neither is used.
import { CAUSE_NAMES, type Diagnosis } from '@/lib/api/diagnosis';
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { Finding } from '@/lib/api/jobs';
import type { Incident } from './incident';

const MAX_LENGTH = 600;

/** Their rules put every quote into the evidence. */
const QUOTE_NOTHING: readonly FindingCode[] = ['training-stalled', 'loss-not-finite', 'training-slowed', 'gpus-idle'];

const CERTAINTY = { certain: 'Cause', likely: 'Likely cause', possible: 'Possible cause' };

const CHECK_OPERATOR = 'Check that its operator runs, and read its log.';
const CHECK_OUTPUT = "Check the job's log and its last checkpoint before you use its output.";
const CLEAN_UP = 'Use Clean Up to remove the pods that are left.';
const READ_DIAGNOSIS = "Read the job's diagnosis and its logs.";

const NEXT_STEPS: Partial<Record<FindingCode, string>> = {
  'completion-not-recorded': 'Check its operator. Open the job to see whether Complete can record the success.',
  'failure-not-recorded': 'Check its operator. Open the job to see why it failed.',
  'orphaned-pods': `Check that they no longer train. ${CLEAN_UP}`,
  'conflicting-conditions': CHECK_OUTPUT,
  'failed-despite-retry': 'Revive the job, or run it again.',
  'failed-despite-success': CHECK_OUTPUT,
  'succeeded-prematurely': CHECK_OUTPUT,
  'stuck-transition': 'Open the job to see what it waits for.',
  'pods-outlive-job': CLEAN_UP,
  'running-without-pods': "Read the job's Events to see why its pods are missing.",
  'training-not-started': 'Read its log to see what it waits for.',
  'left-suspended': 'Use Resume to start it again.',
  'node-lost': 'Check the node.',
  'sidecar-blocks-completion': 'Stop the sidecar, or end the job.',
  'pods-cannot-start': 'Open the job to see why they cannot start, and whether waiting helps.',
  'partial-gang': 'Fix what keeps its other pods from starting, or stop the job until then.',
  'crash-looping': 'Read the log of the run that crashed.',
  'replica-lost': 'Nothing replaces that pod. Read its log, then restart the job.',
  'pod-churn': "Read the job's Events to see why the pod goes.",
  'stuck-initializing': "Read the init container's log.",
  'node-unhealthy': 'Check the node, and move the job off it.',
  'pod-stuck-terminating': "Check the pod's node and its finalizers.",
  'pods-kept-by-policy': CLEAN_UP,
  'replica-out-of-step': 'Check that the steps still advance. If not, restart the job.',
  'start-stalled': 'Open the job to see what it waits for.',
};

type Words = Pick<Incident, 'title' | 'description' | 'nextStep'>;
type FindingWords = Pick<Finding, 'code' | 'message' | 'nextStep'>;

function sentences(...parts: (string | undefined)[]): string | undefined {
  const text = parts.filter(Boolean).join(' ').replace(/\s+/g, ' ');
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text || undefined;
}

function describeDiagnosis({ cause, certainty, message, logsPending }: Diagnosis, quotes: boolean): string {
  if (quotes) return message;
  if (cause !== 'unknown') return `${CERTAINTY[certainty]}: ${CAUSE_NAMES[cause]}.`;
  return logsPending ? 'The cause is not known, and its logs could not be read in time.' : 'The cause is not known.';
}

function fixedStepFor(code: FindingCode): string {
  return NEXT_STEPS[code] ?? (FINDINGS[code].isOperatorsWork ? CHECK_OPERATOR : 'Open the job to see what to do.');
}

/** Without a finding, for a failure. A diagnosis's next step is always fixed advice. */
export function wordsFor(finding: FindingWords | undefined, diagnosis: Diagnosis | undefined, quotes: boolean): Words {
  const cause = diagnosis && describeDiagnosis(diagnosis, quotes);
  if (!finding) return { title: 'Failed', description: sentences(cause), nextStep: diagnosis?.nextStep ?? READ_DIAGNOSIS };
  const own = quotes || QUOTE_NOTHING.includes(finding.code) ? finding : undefined;
  return {
    title: FINDINGS[finding.code].title,
    description: sentences(own?.message, cause),
    nextStep: sentences(own?.nextStep) ?? fixedStepFor(finding.code),
  };
}
