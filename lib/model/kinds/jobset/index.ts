import type { JobState } from '@/lib/api/jobs';
import type { Context, Family, JobKind, JobModel } from '../../job';
import { fields, isBlank, list, textOrEmpty } from '../../objects/loose';
import { BATCH_JOBS, PODS } from '../../objects/resources';
import { conditionViews, sinceOf, trueCondition } from '../../objects/schema';
import { COMPLETED_REASON } from '../../steps';
import { hasNotEnded } from '../../pods';
import { after } from '../../time';
import { conflictIn, foreignManager, stateByConditions, suspendWrites, ttlConsequences, ttlLine } from '../shared';
import { copySpec } from './copy';
import { afterPodsGo, completeStep, hasRun, isRestarting, modelOfSet, removalSteps } from './model';
import { restartOfSet } from './restart';
import { groupNameOf, JOB_SETS, podNamingOf, LABELS, readJobSet } from './set';
import { labelledWithName } from '../../selectors';

const OPERATOR = 'jobset-controller';

const STATE_ORDER: [string, JobState][] = [
  ['Failed', 'Failed'],
  ['Completed', 'Succeeded'],
  ['Suspended', 'Suspended'],
  ['RestartingJobSet', 'Restarting'],
];

function read(family: Family, context: Context): JobModel {
  const { job, pods } = family;
  const set = readJobSet(job, family, context);
  const { spec, status } = set;
  const hasStatus = !isBlank(job.status);
  const started = hasRun(status.replicatedJobsStatus, pods, set) ? 'Running' : hasStatus ? 'Pending' : 'Unknown';
  // Suspended stays True until an InOrder start has reached its last Job.
  const isStarting = !spec.suspend && trueCondition(status.conditions, 'StartupPolicyInProgress');
  const order = STATE_ORDER.filter(([type]) => type !== 'Suspended' || !isStarting);
  const { state, stateSince } = stateByConditions(status.conditions, order) ?? {
    state: isRestarting(set) ? 'Restarting' : started,
  };
  const model = modelOfSet(set, state, status.replicatedJobsStatus);
  return {
    ...model,
    operator: OPERATOR,
    state,
    stateSince,
    hasStatus,
    conditions: conditionViews(status.conditions),
    suspendAsked: spec.suspend,
    resumedAt: sinceOf(status.conditions.find(({ type, status: holds }) => type === 'Suspended' && holds === 'False')),
    managedBy: foreignManager(spec.managedBy, 'jobset.sigs.k8s.io/jobset-controller'),
    completedByHand: trueCondition(status.conditions, 'Completed')?.reason === COMPLETED_REASON,
    alsoSucceeded: conflictIn(status.conditions, 'Completed'),
    policy: [...model.policy, ttlLine(spec.ttlSecondsAfterFinished)],
    expiresAt: after(sinceOf(trueCondition(status.conditions, 'Completed', 'Failed')), spec.ttlSecondsAfterFinished),
    writes: {
      complete: () => ({
        steps: [completeStep(set, context)],
        ...ttlConsequences(spec.ttlSecondsAfterFinished, pods),
        reaches: ['Succeeded'],
      }),
      remove: (removed) => ({ steps: removalSteps(set, removed), warnings: [] }),
      // An owner, such as a TrainJob that we cannot see, would undo the flag after the pods were killed.
      ...(job.owner ? {} : suspendWrites(job, (suspend) => ({ suspend }), pods.filter(hasNotEnded))),
      restartWay: (isAdmitted) =>
        job.owner
          ? {
              refusal: `${job.owner.kind} ${job.owner.name} owns this JobSet, and could undo its suspension. Act on the ${job.owner.kind} instead.`,
            }
          : restartOfSet(set, isAdmitted, context),
      afterPodsGo: (gone) => afterPodsGo(set, state, gone),
    },
  };
}

export const JOB_SET: JobKind = {
  ...JOB_SETS,
  label: 'JobSet',
  apiVersion: 'jobset.x-k8s.io/v1alpha2',
  operator: OPERATOR,
  copySpec,
  childTypes: [BATCH_JOBS],
  selectors: { [BATCH_JOBS.resource]: labelledWithName(LABELS.name), [PODS.resource]: labelledWithName(LABELS.name) },
  labelKeys: Object.values(LABELS),
  safeFields: {
    parts: 'replicatedJobs dependsOn successPolicy failurePolicy startupPolicy rules',
    values: `groupName action operator maxRestarts restartStrategy startupPolicyOrder targetReplicatedJobs onJobFailureReasons
      onJobFailureMessagePatterns`,
  },
  rights: [
    { verb: 'patch', resource: JOB_SETS.resource, subresource: 'status' },
    { verb: 'patch', resource: JOB_SETS.resource },
    { verb: 'delete', resource: BATCH_JOBS.resource },
    { verb: 'delete', resource: PODS.resource },
  ],
  claim: (labels) => {
    const name = labels[LABELS.name];
    return name ? { resource: JOB_SETS.resource, name } : undefined;
  },
  replicaTypeOf: groupNameOf,
  podNamings: ({ name, spec }) => list(fields(spec).replicatedJobs).map((group) => podNamingOf(name, textOrEmpty(group.name))),
  isCreationFailure: ({ reason }) => reason === 'FailedCreate' || reason === 'JobCreationFailed',
  read,
};
