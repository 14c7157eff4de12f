// Every finding, declared once. The table is here, and not beside the rules in lib/judge/findings, because the page ranks and
// groups by it and must not load the rules.
import type { ActionName } from './actions';

/**
 * - `disagreement`: status and pods contradict each other or the job's policy.
 * - `notice`: they agree, but something may need attention.
 * - `info` explains, and never asks for attention.
 */
export type Severity = 'disagreement' | 'notice' | 'info';

export interface Declaration<Code extends string> {
  severity: Severity;
  /** It stands in for the message where a person may not see the evidence. */
  title: string;
  /** What it needs besides the objects. */
  restsOn?: 'logs' | 'gpuSamples';
  /** Its pods do no work. Its rule may name others as `idle`. */
  wastesGpus?: true;
  /** It is left out beside one of these, which then has the same cause. `any` is any fault. */
  explainedBy?: 'any' | readonly Code[];
  /** The same, where those are about all of its pods. */
  explainedOnSamePodsBy?: readonly Code[];
  /** It is work that a running operator does within moments, so several at once point to the operator. */
  isOperatorsWork?: true;
  /** A replica has failed, so the job gets a diagnosis. */
  showsFailure?: true;
  /** The job's recorded outcome may be wrong, so a person must look. */
  doubtsOutcome?: true;
  /** A notice whose next step is an action on the job, as that of every disagreement may be. */
  callsForAction?: true;
  /** What its row offers besides Complete and Clean Up. */
  remedies?: readonly ActionName[];
  /** Pods are left over, so `clean-up --all` looks for it. */
  leavesPods?: true;
  /** What automatic clean-up may do about it. Only for what rests on the objects alone. */
  reclaim?: 'duePods' | 'keptPods' | 'complete';
}

const declareAll = <Code extends string>(table: Record<Code, Declaration<NoInfer<Code>>>): Record<Code, Declaration<Code>> =>
  table;

/** Worst first. */
export const FINDINGS = declareAll({
  'completion-not-recorded': {
    severity: 'disagreement',
    title: 'Completion not recorded',
    wastesGpus: true,
    isOperatorsWork: true,
    reclaim: 'complete',
  },
  'failure-not-recorded': {
    severity: 'disagreement',
    title: 'Failure not recorded',
    wastesGpus: true,
    isOperatorsWork: true,
    showsFailure: true,
    remedies: ['markFailed'],
  },
  'orphaned-pods': { severity: 'disagreement', title: 'Orphaned pods', wastesGpus: true, leavesPods: true },
  'conflicting-conditions': { severity: 'disagreement', title: 'Conflicting conditions', doubtsOutcome: true },
  'failed-despite-retry': {
    severity: 'disagreement',
    title: 'Failed where a retry was due',
    doubtsOutcome: true,
    remedies: ['revive'],
  },
  'failed-despite-success': { severity: 'disagreement', title: 'Failed though it may have succeeded', doubtsOutcome: true },
  'succeeded-prematurely': { severity: 'disagreement', title: 'Succeeded before its pods did', doubtsOutcome: true },
  'stuck-transition': {
    severity: 'disagreement',
    title: 'Stuck in a temporary state',
    wastesGpus: true,
    isOperatorsWork: true,
    leavesPods: true,
    reclaim: 'duePods',
  },
  'pods-outlive-job': {
    severity: 'disagreement',
    title: 'Pods outlive the job',
    wastesGpus: true,
    isOperatorsWork: true,
    leavesPods: true,
    reclaim: 'duePods',
  },
  'policy-not-applied': {
    severity: 'disagreement',
    title: 'Policy not applied',
    wastesGpus: true,
    isOperatorsWork: true,
    remedies: ['restart', 'abort'],
  },
  'status-missing': { severity: 'disagreement', title: 'Status missing', isOperatorsWork: true },
  'running-without-pods': { severity: 'disagreement', title: 'Running without pods' },
  'running-not-recorded': { severity: 'disagreement', title: 'Running not recorded', isOperatorsWork: true },
  'replica-counts-differ': { severity: 'disagreement', title: 'Replica counts differ', isOperatorsWork: true },

  'training-stalled': { severity: 'notice', title: 'Training stalled', restsOn: 'logs', wastesGpus: true, remedies: ['restart'] },
  'loss-not-finite': {
    severity: 'notice',
    title: 'The loss is not finite',
    restsOn: 'logs',
    wastesGpus: true,
    remedies: ['restart'],
  },
  'training-not-started': { severity: 'notice', title: 'Training has not started', restsOn: 'logs', wastesGpus: true },
  'left-suspended': { severity: 'notice', title: 'Left suspended by a restart', callsForAction: true, remedies: ['resume'] },
  'node-lost': { severity: 'notice', title: 'A node is lost' },
  'sidecar-blocks-completion': {
    severity: 'notice',
    title: 'A sidecar blocks completion',
    wastesGpus: true,
    callsForAction: true,
  },
  'pods-cannot-start': { severity: 'notice', title: 'Pods cannot start' },
  'partial-gang': { severity: 'notice', title: 'Only part of the job has started', wastesGpus: true },
  'crash-looping': { severity: 'notice', title: 'A container keeps crashing', showsFailure: true },
  'replica-lost': {
    severity: 'notice',
    title: 'A replica is lost',
    explainedOnSamePodsBy: ['pods-cannot-start'],
    showsFailure: true,
    callsForAction: true,
  },
  'pod-churn': { severity: 'notice', title: 'A pod is created again and again' },
  'stuck-initializing': { severity: 'notice', title: 'Stuck in an init container', wastesGpus: true },
  'node-unhealthy': { severity: 'notice', title: 'A node reports a fault', explainedBy: ['node-lost'] },
  'training-slowed': { severity: 'notice', title: 'Training slowed', restsOn: 'logs', explainedBy: ['training-stalled'] },
  'gpus-idle': { severity: 'notice', title: 'GPUs idle', restsOn: 'gpuSamples', wastesGpus: true },
  'pod-stuck-terminating': { severity: 'notice', title: 'A pod is stuck terminating', wastesGpus: true },
  'pods-kept-by-policy': {
    severity: 'notice',
    title: 'Pods kept by policy',
    wastesGpus: true,
    callsForAction: true,
    leavesPods: true,
    reclaim: 'keptPods',
  },
  'replica-out-of-step': {
    severity: 'notice',
    title: 'A replica is out of step',
    explainedOnSamePodsBy: ['crash-looping', 'pod-churn'],
    remedies: ['restart'],
  },
  'not-reconciled': { severity: 'notice', title: 'Not reconciled', isOperatorsWork: true },
  'start-stalled': { severity: 'notice', title: 'The start has stalled', wastesGpus: true, explainedBy: 'any' },
  'ttl-overdue': { severity: 'notice', title: 'TTL overdue' },

  'waiting-in-queue': { severity: 'info', title: 'Waiting in a queue' },
});

export type FindingCode = keyof typeof FINDINGS;

/** Worst first. */
export const FINDING_CODES = Object.keys(FINDINGS) as readonly FindingCode[];

export const severityOf = (code: FindingCode): Severity => FINDINGS[code].severity;

export const codesWhere = (isWanted: (finding: Declaration<FindingCode>) => unknown): FindingCode[] =>
  FINDING_CODES.filter((code) => isWanted(FINDINGS[code]));

export const worstFirst = (a: { code: FindingCode }, b: { code: FindingCode }): number =>
  FINDING_CODES.indexOf(a.code) - FINDING_CODES.indexOf(b.code);
