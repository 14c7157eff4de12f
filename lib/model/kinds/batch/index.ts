import type { JobState } from '@/lib/api/jobs';
import type { Context, Family, JobKind, JobModel, Observation, Replica, Writes } from '../../job';
import { count, fields, isBlank } from '../../objects/loose';
import { generated, MAX_GENERATED_PREFIX } from '../../pod-names';
import { BATCH_JOBS, KUEUE_QUEUE_LABEL, PODS } from '../../objects/resources';
import { conditionViews, sinceOf, trueCondition } from '../../objects/schema';
import type { KubeObject, Ms } from '../../objects/types';
import { COMPLETED_REASON, deleteEach, patchStatus } from '../../steps';
import { gpusHeldBy, hasEnded, hasNotEnded, isActive, isRunning, isTerminating } from '../../pods';
import { after, latest } from '../../time';
import { counted, joined, podsThat } from '@/lib/util/words';
import * as shared from '../shared';
import {
  batchJobOf,
  COMPLETION_INDEX,
  completionIndexOf,
  completionsOf,
  DEFAULT_BACKOFF_LIMIT,
  podsAtOnce,
  runsInWaves,
} from './job';
import type { BatchJob, BatchSpec } from './job';
import { progressOf } from './progress';
import { restartOfJobs } from './restart';
import { copySpec } from './copy';
import { labelledWithName } from '../../selectors';

const OPERATOR = 'job-controller';
const REPLICA_TYPE = 'pods';
const FIRST_MINOR_THAT_COMPLETES = 31;

const STATE_ORDER: [string, JobState][] = [
  ['Failed', 'Failed'],
  ['Complete', 'Succeeded'],
  ['FailureTarget', 'Finishing'],
  ['SuccessCriteriaMet', 'Finishing'],
  ['Suspended', 'Suspended'],
];

function stateOf(object: KubeObject, { status, pods }: BatchJob): { state: JobState; stateSince?: Ms } {
  const hasRun = status.ready + status.succeeded + status.failed > 0 || (status.active > 0 && pods.some(isRunning));
  const unfinished = hasRun ? 'Running' : Object.keys(fields(object.status)).length > 0 ? 'Pending' : 'Unknown';
  return shared.stateByConditions(status.conditions, STATE_ORDER) ?? { state: unfinished, stateSince: status.startTime };
}

function rulesOf(spec: BatchSpec): Pick<JobModel, 'successRule' | 'failureRule'> {
  const completions = completionsOf(spec);
  const successes = (spec.successPolicy?.rules ?? []).map(({ succeededIndexes, succeededCount }) => {
    if (succeededIndexes === undefined) return `any ${succeededCount} of its indexes succeed`;
    return `${succeededCount === undefined ? 'all' : succeededCount} of the indexes ${succeededIndexes} succeed`;
  });
  const whole =
    completions === undefined
      ? 'One pod has succeeded and none runs'
      : `${counted(completions, 'pod')} ${completions === 1 ? 'succeeds' : 'succeed'}`;
  const limit = spec.backoffLimit ?? DEFAULT_BACKOFF_LIMIT;
  const failures = [
    spec.backoffLimitPerIndex === undefined
      ? `More than ${counted(limit, 'pod')} fail${spec.template.restartPolicy === 'OnFailure' ? `, or restarts reach ${Math.max(limit, 1)}` : ''}`
      : `An index fails more than ${counted(spec.backoffLimitPerIndex, 'time')} and the others have ended`,
    ...(spec.maxFailedIndexes === undefined ? [] : [`more than ${spec.maxFailedIndexes} indexes fail`]),
    ...(spec.podFailurePolicy?.rules.some(({ action }) => action === 'FailJob') ? ['a failure matches a FailJob rule'] : []),
  ];
  return { successRule: `${joined([whole, ...successes], 'or')}.`, failureRule: `${joined(failures, 'or')}.` };
}

function finishingOf({ pods, spec }: BatchJob, since: Ms | undefined): Observation {
  const left = pods.filter((pod) => hasNotEnded(pod) || isTerminating(pod));
  if (left.length === 0) return shared.noPodLeft(since, [spec.template]);
  return {
    what: `${podsThat(left, 'is', 'are')} still there`,
    since: latest([since, ...pods.map((pod) => pod.deletionAt)]),
    pods: left,
  };
}

function writesFor(object: KubeObject, job: BatchJob, state: JobState, context: Context): Writes {
  const { spec, status, pods } = job;
  const ttl = shared.ttlConsequences(spec.ttlSecondsAfterFinished, pods);
  return {
    complete: () => {
      if (status.startTime === undefined)
        return { refusal: 'The Job has not started: it would hang in Finishing until it is resumed.' };
      if ((context.serverMinor ?? Infinity) < FIRST_MINOR_THAT_COMPLETES) {
        return {
          refusal: `Kubernetes 1.${context.serverMinor} does not let a Job be completed from outside. Suspend frees its GPUs.`,
        };
      }
      // Never Complete itself: the controller would then leave the pods running forever.
      const conditions = shared.withCondition(status.conditions, shared.completedCondition('SuccessCriteriaMet', context));
      return {
        steps: [patchStatus(object, { conditions }, `Add SuccessCriteriaMet to Job ${object.name}`, context)],
        ...ttl,
        reaches: ['Succeeded'],
        otherwise: 'The Job stays Finishing until its pods are gone and the Job controller records Complete.',
      };
    },
    remove: (removed) => ({ steps: deleteEach(removed), warnings: [] }),
    ...shared.suspendWrites(object, (suspend) => ({ suspend }), pods.filter(hasNotEnded)),
    restartWay: () => restartOfJobs([job]),
    afterPodsGo: () => (state === 'Finishing' ? ttl : undefined),
  };
}

function read(family: Family, context: Context): JobModel {
  const { job: object, pods, events } = family;
  const job = batchJobOf(object, pods, events);
  const { spec, status } = job;
  const { state, stateSince } = stateOf(object, job);
  const { outcome, wanted, absent, backoffEnd, undatedWaitMs } = progressOf(job, context);
  const container = spec.template.containerNames[0];
  const replica: Replica = {
    type: REPLICA_TYPE,
    role: 'worker',
    wanted: wanted || podsAtOnce(spec),
    pods,
    container,
    absent,
    startsFreely: runsInWaves(spec),
  };
  const rules = rulesOf(spec);
  const policy = 'a Job removes the pods that still run and keeps those that ended';
  const missing = shared.absentReplicas([{ ...replica, type: 'Job' }]) ?? shared.noPodStarts(family);
  return {
    ...rules,
    operator: OPERATOR,
    state,
    stateSince,
    hasStatus: !isBlank(object.status),
    conditions: conditionViews(status.conditions),
    suspendAsked: spec.suspend,
    suspendKeepsProgress: true,
    managedBy: shared.foreignManager(spec.managedBy, 'kubernetes.io/job-controller'),
    completedByHand: trueCondition(status.conditions, 'Complete', 'SuccessCriteriaMet')?.reason === COMPLETED_REASON,
    replicas: [replica],
    indexOf: completionIndexOf,
    deciders: pods,
    outcome,
    policy: [
      ...shared.ruleLines(rules),
      shared.deadlineLine(spec.activeDeadlineSeconds),
      { topic: 'At the finish', text: 'The pods that still run are removed; those that ended stay.' },
      shared.ttlLine(spec.ttlSecondsAfterFinished),
    ],
    removal: {
      pods: state === 'Suspended' && !spec.suspend ? [] : pods.filter(hasNotEnded),
      policy,
      optional: pods.filter(hasEnded),
    },
    expiresAt: after(stateSince, spec.ttlSecondsAfterFinished),
    notRunning: missing && { ...missing, notBefore: backoffEnd, undatedWaitMs },
    notPending: shared.allPodsRun([replica]),
    inTransition: state === 'Finishing' ? finishingOf(job, stateSince) : undefined,
    alsoSucceeded: shared.conflictIn(status.conditions, 'Complete'),
    unfinishedDeciders: isSuccessUnearned(job, context) ? pods.filter(isActive) : [],
    counts: [{ label: 'active', claimed: status.active, found: pods.filter(isActive).length, pods }],
    countsHeldUntil: backoffEnd,
    resumedAt: sinceOf(status.conditions.find(({ type }) => type === 'Suspended')),
    writes: writesFor(object, job, state, context),
  };
}

/** Whether the Job says Complete although neither its counters nor its pods meet its rule. */
function isSuccessUnearned(job: BatchJob, context: Context): boolean {
  if (!trueCondition(job.status.conditions, 'Complete')) return false;
  const unrecorded = { ...job, status: { ...job.status, conditions: [], startTime: undefined } };
  return progressOf(unrecorded, context).outcome?.result !== 'success';
}

export const BATCH_JOB: JobKind = {
  ...BATCH_JOBS,
  label: 'Job',
  apiVersion: 'batch/v1',
  operator: OPERATOR,
  copySpec,
  childTypes: [],
  selectors: { [PODS.resource]: labelledWithName('job-name') },
  labelKeys: ['batch.kubernetes.io/job-name', 'job-name', 'controller-uid', COMPLETION_INDEX],
  safeFields: {
    parts: 'successPolicy podFailurePolicy rules onExitCodes onPodConditions',
    values: `parallelism completions completionMode backoffLimitPerIndex maxFailedIndexes action operator values containerName
      succeededIndexes succeededCount`,
  },
  annotationKeys: [COMPLETION_INDEX],
  rights: [
    { verb: 'patch', resource: BATCH_JOBS.resource, subresource: 'status' },
    { verb: 'patch', resource: BATCH_JOBS.resource },
    { verb: 'delete', resource: PODS.resource },
  ],
  claim: (labels) => {
    const name = labels['batch.kubernetes.io/job-name'] ?? (labels['controller-uid'] && labels['job-name']);
    return name ? { resource: BATCH_JOBS.resource, name } : undefined;
  },
  isTraining: (job) => {
    const spec = fields(job.spec);
    const isParallel = spec.completionMode === 'Indexed' || (count(spec.parallelism) ?? 1) > 1;
    const { gpus, hasClaims } = fields(spec.template);
    return isParallel || (count(gpus) ?? 0) > 0 || hasClaims === true || job.labels[KUEUE_QUEUE_LABEL] !== undefined;
  },
  isOrphanWorthShowing: (pod) => gpusHeldBy([pod]) > 0,
  replicaTypeOf: () => REPLICA_TYPE,
  podNamings: ({ name, spec }) =>
    fields(spec).completionMode === 'Indexed'
      ? // The controller cuts a long name so that the index fits.
        [1, 2, 3, 4].map((digits) => ({
          type: REPLICA_TYPE,
          prefix: `${name.slice(0, MAX_GENERATED_PREFIX - digits - 2)}-`,
          rest: /^(\d+)-[a-z0-9]{5}$/,
        }))
      : [generated(REPLICA_TYPE, name)],
  isCreationFailure: ({ reason }) => reason === 'FailedCreate',
  read,
};
