// The job's status and its pods contradict each other, or the job's policy.
import { isFinished } from '../model';
import type { Pod } from '../objects/types';
import { isSuccessPremature, whyOverrideNeeded } from '../plans/wanted-work';
import { endsOf, hasEnded, hasNotEnded, isNotTerminating, isTerminating, newestTimeOn } from '../pods';
import type { Reading } from '../subject';
import { earliest, latest } from '../time';
import { counted, kubectl, lineEach, podsThat } from '../words';
import { describeJob, saidState, type Candidate, type Rule } from './candidate';

function checkOperator({ model }: Reading): string {
  return `Check that ${model.operator} runs, and read its log for this job's name. Restarting it makes it look at every job again.`;
}

const stillSays = (reading: Reading): string =>
  reading.model.state === 'Unknown'
    ? (reading.model.statusMissingCause?.what ?? 'the job has no status')
    : `the job still says ${saidState(reading)}`;

const completionNotRecorded: Rule = (reading) => {
  const { live, model, subject } = reading;
  if (!live || model.outcome?.result !== 'success') return undefined;
  return {
    code: 'completion-not-recorded',
    rule: `It succeeds when: ${model.successRule}`,
    nextStep: 'Complete records the success. Then Clean Up removes what the policy says.',
    ...model.outcome,
    message: `${model.outcome.what}; ${stillSays(reading)}.`,
    idle: subject.pods,
  };
};

const failureNotRecorded: Rule = (reading) => {
  const { live, model, subject } = reading;
  if (!live || model.outcome?.result !== 'failure') return undefined;
  return {
    code: 'failure-not-recorded',
    rule: `It fails when: ${model.failureRule}`,
    nextStep: model.writes.markFailed
      ? 'Mark Failed records the failure.'
      : `No safe write records a failure on this kind. ${checkOperator(reading)}`,
    command: describeJob(reading),
    ...model.outcome,
    message: `${model.outcome.what}; ${stillSays(reading)}.`,
    idle: subject.pods,
  };
};

function whyCleanUpCannot(reading: Reading, pods: Pod[]): string | undefined {
  const { state, removal, writes } = reading.model;
  if (!isFinished(state) && !removal.beforeFinish)
    return `A suspended job's pods are its operator's to remove. ${checkOperator(reading)}`;
  const written = writes.remove(pods);
  return 'refusal' in written ? `Clean Up cannot remove them. ${written.refusal}` : undefined;
}

const podsOutliveJob: Rule = (reading) => {
  const { state, stateSince, removal } = reading.model;
  const pods = removal.pods.filter(isNotTerminating);
  if ((!isFinished(state) && state !== 'Suspended') || removal.stillWorking || pods.length === 0) return undefined;
  const obstacle = whyCleanUpCannot(reading, pods);
  const withOverride = whyOverrideNeeded(reading) ? ', with an override' : '';
  return {
    code: 'pods-outlive-job',
    message: `The job says ${saidState(reading)}, yet ${podsThat(pods, 'is', 'are')} still there against its policy.`,
    since: removal.dueAt ?? stateSince,
    pods,
    rule: `Its policy: ${removal.policy}.`,
    nextStep: obstacle ?? `Clean Up removes them${withOverride}.`,
    command: obstacle && describeJob(reading),
    idle: isSuccessPremature(reading) ? [] : pods,
  };
};

function deletionOf({ subject: { job, pods } }: Reading): Candidate | undefined {
  if (job?.deletionAt === undefined) return undefined;
  return {
    code: 'stuck-transition',
    message: 'The job was deleted and has not gone.',
    since: latest([job.deletionAt, ...pods.map((pod) => pod.deletionAt)]),
    pods,
    evidence: [`Its finalizers: ${job.finalizers.join(', ') || 'none'}.`],
    rule: 'A deleted job goes once its finalizers have been removed.',
    nextStep: 'Find the controller that owns each finalizer. Under foregroundDeletion, the job waits for its pods.',
    command: kubectl(job.namespace, 'get', job.resource, job.name, '-o', 'jsonpath={.metadata.finalizers}'),
    idle: pods,
  };
}

const stuckTransition: Rule = (reading) => {
  const { inTransition, removal, state } = reading.model;
  const deletion = deletionOf(reading);
  if (deletion || !inTransition || !reading.seesPods) return deletion;
  const pods = inTransition.pods ?? [];
  const canCleanUp = removal.beforeFinish && removal.pods.some(isNotTerminating);
  const otherwise = pods.some(isTerminating)
    ? 'Check the nodes of those pods. If a node is gone for good, Force-remove them.'
    : checkOperator(reading);
  return {
    code: 'stuck-transition',
    rule: `${saidState(reading)} is a passing state, which a job leaves as soon as its pods allow.`,
    nextStep: canCleanUp
      ? 'Clean Up deletes the pods that it waits for. Complete would do nothing: the outcome is already recorded.'
      : otherwise,
    command: canCleanUp ? undefined : describeJob(reading),
    ...inTransition,
    message: `Stuck in ${saidState(reading)}: ${inTransition.what}.`,
    idle: state === 'Restarting' ? reading.subject.pods : pods,
  };
};

const failedDespiteRetry: Rule = (reading) => {
  const { state, retryDenied, writes } = reading.model;
  if (state !== 'Failed' || !retryDenied) return undefined;
  return {
    code: 'failed-despite-retry',
    rule: 'Its policy says to retry this failure.',
    nextStep: writes.revive
      ? 'Revive lets it go on from your last checkpoint.'
      : 'No safe write revives this kind. Submit it again, from your last checkpoint.',
    command: writes.revive ? undefined : describeJob(reading),
    ...retryDenied,
    message: `Marked Failed, but ${retryDenied.what}.`,
  };
};

const failedDespiteSuccess: Rule = (reading) => {
  const { state, successMissed } = reading.model;
  if (state !== 'Failed' || !successMissed) return undefined;
  return {
    code: 'failed-despite-success',
    rule: 'A job whose success rule is met has succeeded.',
    nextStep: "Do not run it again: check its output, which should be whole. No safe write corrects a finished job's status.",
    command: describeJob(reading),
    ...successMissed,
    message: `${successMissed.what}; the job says Failed only because its operator missed that.`,
  };
};

const succeededPrematurely: Rule = (reading) => {
  if (!isSuccessPremature(reading)) return undefined;
  const { unfinishedDeciders: pods = [], stateSince, successRule } = reading.model;
  return {
    code: 'succeeded-prematurely',
    message: `The job says ${saidState(reading)}, but ${podsThat(pods, 'has', 'have')} not succeeded.`,
    since: stateSince,
    pods,
    rule: `It succeeds when: ${successRule}`,
    nextStep: 'Do not trust its output yet: the training may still run. Clean Up needs an override.',
    command: describeJob(reading),
  };
};

const policyNotApplied: Rule = (reading) => {
  const { policyDue, writes } = reading.model;
  if (!reading.live || !policyDue) return undefined;
  const remedy = writes.restart
    ? 'Restart does it now, and spends a retry.'
    : writes.abort && 'Abort does it now; resuming later spends a retry.';
  return {
    code: 'policy-not-applied',
    rule: 'A policy acts when the operator sees the event. One that it missed may never be made up for.',
    nextStep: remedy ?? checkOperator(reading),
    command: remedy ? undefined : describeJob(reading),
    ...policyDue,
    message: `${policyDue.what}.`,
    idle: reading.subject.pods,
  };
};

const statusMissing: Rule = (reading) => {
  const { hasStatus, statusMissingCause: cause } = reading.model;
  const { pods, job } = reading.subject;
  if (!job || hasStatus || pods.length === 0) return undefined;
  return {
    code: 'status-missing',
    rule: 'An operator writes a status on its first pass over a job.',
    nextStep: `A pod that cannot be created ends that pass early: read the job's Events. ${checkOperator(reading)}`,
    command: describeJob(reading),
    ...cause,
    message: `The job has ${counted(pods.length, 'pod')} and no status${cause ? `: ${cause.what}` : ''}.`,
    since: earliest(pods.flatMap((pod) => [pod.createdAt, pod.startedAt])),
  };
};

const runningWithoutPods: Rule = (reading) => {
  const { state, outcome, restartDue } = reading.model;
  const notRunning = restartDue ?? (state === 'Running' ? reading.model.notRunning : undefined);
  if (!reading.live || !reading.seesPods || outcome || !notRunning) return undefined;
  return {
    code: 'running-without-pods',
    rule: 'A running job has a pod for each replica that it needs, and its operator replaces one that goes.',
    nextStep: `Read the job's Events for why no pod starts. ${checkOperator(reading)}`,
    command: describeJob(reading),
    ...notRunning,
    message: `The job says ${saidState(reading)}, but ${notRunning.what}.`,
  };
};

const runningNotRecorded: Rule = (reading) => {
  const { state, outcome, notPending } = reading.model;
  if (!reading.live || state !== 'Pending' || outcome || !notPending) return undefined;
  return {
    code: 'running-not-recorded',
    rule: 'A job is Running once the pods that it needs run.',
    nextStep: `The training is not affected, but its end will be missed too. ${checkOperator(reading)}`,
    command: describeJob(reading),
    ...notPending,
    message: `${notPending.what}; ${stillSays(reading)}.`,
  };
};

const conflictingConditions: Rule = (reading) => {
  const { alsoSucceeded } = reading.model;
  if (!alsoSucceeded) return undefined;
  return {
    code: 'conflicting-conditions',
    rule: 'A job has one outcome. With both, it counts as Failed.',
    nextStep: 'Judge the run by its output and its logs. A pipeline that reads either condition may have acted on it.',
    command: describeJob(reading),
    ...alsoSucceeded,
    message: `${alsoSucceeded.what}.`,
  };
};

const orphanedPods: Rule = ({ subject, context, model }) => {
  if (subject.job) return undefined;
  const pods = subject.pods.filter((pod) => hasNotEnded(pod) && context.clock.hasPassed(pod.deletionAt ?? 0));
  if (pods.length === 0) return undefined;
  const isOverdue = pods.every(isTerminating);
  const remedy = model.removal.overrideBecause ? 'Clean Up with an override removes them' : 'Clean Up removes them for good';
  return {
    code: 'orphaned-pods',
    message: subject.namesake
      ? `${podsThat(pods, 'has', 'have')} this job's name, and the present job is not the owner.`
      : `The job is gone, and ${podsThat(pods, 'is', 'are')} still there.`,
    since: isOverdue ? earliest(pods.map((pod) => pod.deletionAt)) : undefined,
    pods,
    evidence: [`Their labels name ${subject.kind.label} ${subject.name}, and no such job owns them.`],
    rule: 'A job deleted with orphan propagation leaves its pods, and nothing will ever remove them.',
    nextStep: isOverdue
      ? 'They are stuck terminating. If their node is gone for good, Force-remove them.'
      : `If nobody needs them, ${remedy}. They may still be training.`,
    idle: pods,
  };
};

/** It holds only where nothing else explains the counts, so it is asked last. */
export const replicaCountsDiffer: Rule = (reading) => {
  const { model, subject } = reading;
  const wrong = model.counts.filter(({ claimed, found }) => claimed !== found);
  if (!reading.live || !reading.seesPods || !model.hasStatus || subject.pods.some(isTerminating) || !wrong[0]) return undefined;
  const pods = [...new Set(wrong.flatMap((check) => check.pods))];
  // A pod that went left no time behind.
  const isPodGone = model.replicas.some(({ absent }) => absent > 0) || wrong.some((check) => check.claimed > check.pods.length);
  const changedAt = latest([...pods.map(newestTimeOn), ...endsOf(pods.filter(hasEnded), subject.events)]);
  return {
    code: 'replica-counts-differ',
    message: `The status counts ${wrong[0].claimed} as ${wrong[0].label}; the pods show ${wrong[0].found}.`,
    since: isPodGone ? undefined : changedAt,
    notBefore: model.countsHeldUntil,
    evidence: lineEach(wrong, ({ label, claimed, found }) => `${label}: the status says ${claimed}, the pods show ${found}.`),
    rule: 'An operator counts the pods anew whenever one changes.',
    nextStep: `The operator is probably not looking at this job, and will miss its end. ${checkOperator(reading)}`,
    command: describeJob(reading),
  };
};

export const DISAGREEMENTS_OF_STATUS_ALONE: Rule[] = [conflictingConditions];

export const DISAGREEMENTS_WITH_PODS: Rule[] = [
  completionNotRecorded,
  failureNotRecorded,
  podsOutliveJob,
  stuckTransition,
  failedDespiteRetry,
  failedDespiteSuccess,
  succeededPrematurely,
  policyNotApplied,
  statusMissing,
  runningWithoutPods,
  runningNotRecorded,
  orphanedPods,
];
