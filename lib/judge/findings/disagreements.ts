// The job's status and its pods contradict each other, or the job's policy.
import { joinLists } from '@/lib/util/collections';
import { isFinished } from '@/lib/model/job';
import { adviceOnStuck } from '../plans/force-remove';
import { isSuccessPremature } from '../plans/useful-work';
import {
  endsOf,
  exitInWords,
  hasEnded,
  hasFailed,
  hasNotEnded,
  isNotTerminating,
  isTerminating,
  newestTimeOn,
} from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { earliest, latest } from '@/lib/model/time';
import { counted, lineEach, podsThat } from '@/lib/util/words';
import { describeJob, saidState, type Rule } from './candidate';
import { podsCannotStart } from './cannot-start';
import { blameOperator } from './operator';
import { remedy } from './remedies';
import { stuckTransition } from './transitions';
import { workEndedAt } from './waste-date';

const stillSays = (reading: Reading): string =>
  reading.model.state === 'Unknown'
    ? (reading.model.statusMissingCause?.what ?? 'the job has no status')
    : `the job still says ${saidState(reading)}`;

const completionNotRecorded: Rule = (reading) => {
  const { live, model, subject } = reading;
  const ending = model.outcome?.result === 'success' ? model.outcome : !model.outcome && model.unknownOutcome;
  if (!live || !ending) return undefined;
  return blameOperator(reading, {
    code: 'completion-not-recorded',
    rule: `It succeeds when: ${model.successRule}`,
    nextStep: remedy(reading, 'complete', 'records the success, and Clean Up then removes what the policy says'),
    ...ending,
    message: `${ending.what}; ${stillSays(reading)}.`,
    idle: ending.mayStillTrain ? [] : subject.pods,
  });
};

const failureNotRecorded: Rule = (reading) => {
  const { live, model, subject } = reading;
  if (!live || model.outcome?.result !== 'failure') return undefined;
  const finding = {
    code: 'failure-not-recorded',
    rule: `It fails when: ${model.failureRule}`,
    nextStep: model.writes.markFailed && remedy(reading, 'markFailed', 'records the failure'),
    command: describeJob(reading),
    ...model.outcome,
    message: `${model.outcome.what}; ${stillSays(reading)}.`,
    idle: model.outcome.mayStillTrain ? [] : subject.pods,
  } as const;
  return blameOperator(reading, finding, 'Trainwatch cannot safely record a failure on this kind of job.');
};

const podsOutliveJob: Rule = (reading) => {
  const { state, stateSince, removal } = reading.model;
  const pods = removal.pods.filter(isNotTerminating);
  if ((!isFinished(state) && state !== 'Suspended') || removal.stillWorking || pods.length === 0) return undefined;
  const isDueLater = (removal.dueAt ?? 0) > (stateSince ?? 0);
  const isForOperator = state === 'Suspended' && !removal.beforeFinish;
  const finding = {
    code: 'pods-outlive-job',
    message: `The job says ${saidState(reading)}, but ${podsThat(pods, 'is', 'are')} still there against its policy.`,
    since: isDueLater ? removal.dueAt : workEndedAt(reading),
    pods,
    rule: `Its policy: ${removal.policy}.`,
    nextStep: isForOperator ? undefined : remedy(reading, 'cleanUp', 'removes them'),
    idle: isSuccessPremature(reading) ? [] : pods,
  } as const;
  return blameOperator(reading, finding, "Only its operator can remove a suspended job's pods.");
};

const failedDespiteRetry: Rule = (reading) => {
  const { state, retryDenied, writes } = reading.model;
  if (state !== 'Failed' || !retryDenied) return undefined;
  return {
    code: 'failed-despite-retry',
    rule: 'Its policy says to retry this failure.',
    nextStep: writes.revive
      ? remedy(reading, 'revive', 'lets it continue from your last checkpoint')
      : 'Trainwatch cannot safely revive this kind of job. Submit it again, from your last checkpoint.',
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
    nextStep: "Check its output before you run it again. Trainwatch cannot safely correct a finished job's status.",
    command: describeJob(reading),
    ...successMissed,
    message: `${successMissed.what}.`,
  };
};

const succeededPrematurely: Rule = (reading) => {
  if (!isSuccessPremature(reading)) return undefined;
  const { unfinishedDeciders: pods = [], stateSince, successRule } = reading.model;
  const exit = pods.flatMap(({ containers }) => containers).find((container) => container.exit?.code)?.exit;
  const hasFailedInstead = pods.every(hasFailed);
  const what = hasFailedInstead
    ? `${podsThat(pods, 'failed', 'failed')}${exit ? `: ${exitInWords(exit)}` : ''}`
    : `${podsThat(pods, 'has', 'have')} not succeeded`;
  return {
    code: 'succeeded-prematurely',
    message: `The job says ${saidState(reading)}, but ${what}.`,
    since: stateSince,
    pods,
    rule: `It succeeds when: ${successRule}`,
    nextStep: hasFailedInstead
      ? "Do not trust its output: the run failed, whatever the status says. Read the failed pod's log."
      : 'Do not trust its output yet: the training may still run. Clean Up needs an override.',
    command: describeJob(reading),
  };
};

const policyNotApplied: Rule = (reading) => {
  const { policyDue, writes } = reading.model;
  if (!reading.live || !policyDue) return undefined;
  const nextStep = writes.restart
    ? remedy(reading, 'restart', 'does it now, and uses a retry')
    : writes.abort && remedy(reading, 'abort', 'does it now; resuming later uses a retry');
  return blameOperator(reading, {
    code: 'policy-not-applied',
    rule: 'A policy acts when the operator sees the event. It may never act on one that it missed.',
    nextStep,
    ...policyDue,
    message: `${policyDue.what}.`,
    idle: reading.subject.pods,
  });
};

const statusMissing: Rule = (reading) => {
  const { hasStatus, statusMissingCause: cause } = reading.model;
  const { pods, job } = reading.subject;
  if (!job || hasStatus || pods.length === 0) return undefined;
  const finding = {
    code: 'status-missing',
    rule: 'An operator writes a status when it first reconciles a job. If a pod cannot be created, it stops before that write.',
    ...cause,
    message: `The job has ${counted(pods.length, 'pod')} and no status${cause ? `: ${cause.what}` : ''}.`,
    since: earliest(pods.flatMap((pod) => [pod.createdAt, pod.startedAt])),
  } as const;
  return blameOperator(reading, finding);
};

const runningWithoutPods: Rule = (reading) => {
  const { state, outcome, unknownOutcome, restartDue, suspendAsked } = reading.model;
  const notRunning = restartDue ?? (state === 'Running' ? reading.model.notRunning : undefined);
  if (!reading.live || !reading.seesPods || outcome || unknownOutcome || suspendAsked || !notRunning) return undefined;
  return blameOperator(reading, {
    code: 'running-without-pods',
    rule: 'A running job has a pod for each replica that it needs, and its operator replaces one that is deleted.',
    // Pods that cannot start are not the operator's fault.
    nextStep: notRunning.pods && !restartDue ? podsCannotStart(reading)?.nextStep : undefined,
    ...notRunning,
    message: `The job says ${saidState(reading)}, but ${notRunning.what}.`,
  });
};

const runningNotRecorded: Rule = (reading) => {
  const { state, outcome, notPending } = reading.model;
  if (!reading.live || state !== 'Pending' || outcome || !notPending) return undefined;
  const finding = {
    code: 'running-not-recorded',
    rule: 'A job is Running once the pods that it needs run.',
    ...notPending,
    message: `${notPending.what}; ${stillSays(reading)}.`,
  } as const;
  return blameOperator(reading, finding, 'The training is not affected, but its end will be missed too.');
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
  const cleanUp = model.removal.overrideBecause ? 'Clean Up with an override removes them' : 'Clean Up removes them permanently';
  return {
    code: 'orphaned-pods',
    message: subject.namesake
      ? `${podsThat(pods, 'has', 'have')} this job's name, and the current job is not the owner.`
      : `The job is gone, and ${podsThat(pods, 'is', 'are')} still there.`,
    since: isOverdue ? earliest(pods.map((pod) => pod.deletionAt)) : undefined,
    pods,
    evidence: [`Their labels name ${subject.kind.label} ${subject.name}, and no such job owns them.`],
    rule: 'A job deleted with orphan propagation leaves its pods, and nothing will ever remove them.',
    nextStep: isOverdue
      ? `They are stuck terminating. ${adviceOnStuck(pods)}`
      : `If nobody needs them, ${cleanUp}. They may still be training.`,
  };
};

/** It holds only where nothing else explains the counts, so it is asked last. */
export const replicaCountsDiffer: Rule = (reading) => {
  const { model, subject } = reading;
  const wrong = model.counts.filter(({ claimed, found }) => claimed !== found);
  if (!reading.live || !reading.seesPods || !model.hasStatus || subject.pods.some(isTerminating) || !wrong[0]) return undefined;
  const pods = joinLists([...new Set(wrong.map((check) => check.pods))]);
  // A deleted pod leaves no timestamp.
  const isPodGone = model.replicas.some(({ absent }) => absent > 0) || wrong.some((check) => check.claimed > check.pods.length);
  const changedAt = latest([...pods.map(newestTimeOn), ...endsOf(pods.filter(hasEnded), subject.events)]);
  const finding = {
    code: 'replica-counts-differ',
    message: `The status counts ${wrong[0].claimed} as ${wrong[0].label}; the pods show ${wrong[0].found}.`,
    since: isPodGone ? undefined : changedAt,
    notBefore: model.countsHeldUntil,
    evidence: lineEach(wrong, ({ label, claimed, found }) => `${label}: the status says ${claimed}, the pods show ${found}.`),
    rule: 'An operator counts the pods again whenever one changes.',
  } as const;
  return blameOperator(reading, finding, 'The operator is probably not reconciling this job, and will miss its end.');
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
