import * as z from 'zod';
import type { JobState, PolicyLine } from '@/lib/api/jobs';
import { isFinished, type Context, type Family, type JobKind, type JobModel, type Outcome } from '../../job';
import { fields, isBlank, list, textOrEmpty } from '../../objects/loose';
import { BATCH_JOBS, resourceType } from '../../objects/resources';
import { conditionList, conditionViews, readPart, sinceOf, trueCondition } from '../../objects/schema';
import { COMPLETED_REASON } from '../../steps';
import { isActive } from '../../pods';
import { earliest } from '../../time';
import { span } from '@/lib/util/words';
import { JOB_SET } from '../jobset';
import { hasRun, isRestarting, modelOfSet, suspensionRemoval } from '../jobset/model';
import { groupNameOf, JOB_SETS, podNamingOf, jobCounts, readJobSet, type JobSet } from '../jobset/set';
import * as shared from '../shared';
import { modelWithoutSet, outcomeInEvents, RERUN_HAZARD } from './without-set';
import { writesFor } from './writes';
import { avoidNode, copySpec } from './copy';
import { byName } from '../../selectors';

const TRAIN_JOBS = resourceType('trainjobs', 'trainer.kubeflow.org', 'TrainJob');
const OPERATOR = 'trainer';

const trainJobSpec = z.object({
  suspend: z.boolean().default(false),
  managedBy: z.string().optional(),
  activeDeadlineSeconds: z.number().optional(),
});
const trainJobStatus = z.object({ conditions: conditionList, jobsStatus: jobCounts });

const STATE_ORDER: [string, JobState][] = [
  ['Failed', 'Failed'],
  ['Complete', 'Succeeded'],
  ['Suspended', 'Suspended'],
];

function outcomeOfSet({ object, status }: JobSet, byPods: Outcome | undefined): Outcome | undefined {
  const failed = trueCondition(status.conditions, 'Failed');
  const recorded = failed ?? trueCondition(status.conditions, 'Completed');
  if (!recorded) return byPods;
  const result = failed ? 'failure' : 'success';
  const agreeing = byPods?.result === result ? byPods : undefined;
  return {
    result,
    what: `Its JobSet ${failed ? 'failed' : 'completed'}`,
    since: earliest([sinceOf(recorded), agreeing?.since]),
    pods: agreeing?.pods,
    evidence: [`JobSet ${object.name}: ${shared.describeCondition(recorded)}`],
  };
}

function ttlLines(set: JobSet | undefined): PolicyLine[] {
  const ttl = set?.spec.ttlSecondsAfterFinished;
  if (ttl === undefined) return [];
  const text = `Its JobSet is deleted ${span(ttl)} after the finish. A failed training then runs again; under Trainer v2.1, a complete one too.`;
  return [{ topic: 'Afterwards', text }];
}

function read(family: Family, context: Context): JobModel {
  const { job, children, pods } = family;
  const spec = readPart(job, 'spec', trainJobSpec);
  const { conditions, jobsStatus } = readPart(job, 'status', trainJobStatus);
  const child = children.find(({ resource }) => resource === JOB_SETS.resource);
  const set = child && readJobSet(child, family, context);
  // Trainer v2.0 writes no status at all while the job runs.
  const counts = jobsStatus.length > 0 ? jobsStatus : (set?.status.replicatedJobsStatus ?? []);
  const hasStatus = !isBlank(job.status) || !isBlank(child?.status);
  const started = hasRun(counts, pods, set) ? 'Running' : hasStatus ? 'Pending' : 'Unknown';
  const { state, stateSince } = shared.stateByConditions(conditions, STATE_ORDER) ?? {
    state: set && isRestarting(set) ? 'Restarting' : started,
  };
  const model = set ? modelOfSet(set, state, counts) : modelWithoutSet(family, counts, state, context);
  const setOutcome = set && trueCondition(set.status.conditions, 'Completed', 'Failed');
  const resumedAt = sinceOf(conditions.find(({ type, status }) => type === 'Suspended' && status === 'False'));
  const expiredOutcome = set ? undefined : outcomeInEvents(family);
  const deadline =
    setOutcome || expiredOutcome
      ? undefined
      : shared.deadlineOutcome(resumedAt ?? job.createdAt, spec.activeDeadlineSeconds, context);
  const isSetLive = isFinished(state) && (set ? !setOutcome : context.lacks(JOB_SETS.resource));
  const overrideBecause = isSetLive ? 'Its JobSet is not known to have finished, so it must be completed first.' : undefined;
  return {
    ...model,
    operator: OPERATOR,
    state,
    stateSince,
    hasStatus: hasStatus || (pods.length > 0 && context.lacks(JOB_SETS.resource)),
    conditions: conditionViews(conditions),
    suspendAsked: spec.suspend,
    resumedAt,
    managedBy: shared.foreignManager(spec.managedBy, 'trainer.kubeflow.org/trainjob-controller'),
    completedByHand: [trueCondition(conditions, 'Complete'), setOutcome].some(
      (condition) => condition?.reason === COMPLETED_REASON,
    ),
    alsoSucceeded: shared.conflictIn(conditions, 'Complete'),
    outcome: deadline ?? (set ? outcomeOfSet(set, model.outcome) : expiredOutcome),
    restartHazard:
      !set && state === 'Running' && !pods.some(isActive)
        ? `Its JobSet may have finished and been deleted by its TTL. ${RERUN_HAZARD} If the training is done, first Complete with an override.`
        : undefined,
    policy: [...model.policy, shared.deadlineLine(spec.activeDeadlineSeconds), ...ttlLines(set)],
    removal:
      // The TrainJob's own flag counts: Trainer may not have passed it down.
      state === 'Suspended' ? suspensionRemoval(pods, spec.suspend) : { ...model.removal, overrideBecause },
    writes: writesFor({ ...family, conditions, state, set }, context),
  };
}

export const TRAIN_JOB: JobKind = {
  ...TRAIN_JOBS,
  label: 'TrainJob',
  apiVersion: 'trainer.kubeflow.org/v1alpha1',
  operator: OPERATOR,
  copySpec,
  avoidNode,
  templatesIn: JOB_SETS,
  childTypes: [JOB_SETS, BATCH_JOBS],
  selectors: { ...JOB_SET.selectors, [JOB_SETS.resource]: ({ name }) => [byName(name)] },
  labelKeys: [],
  safeFields: { parts: 'runtimeRef trainer resourcesPerNode', values: 'numNodes numProcPerNode' },
  rights: [
    { verb: 'patch', resource: TRAIN_JOBS.resource, subresource: 'status' },
    { verb: 'patch', resource: TRAIN_JOBS.resource },
    ...JOB_SET.rights,
  ],
  // No label names the TrainJob, but its JobSet has the same name.
  claim: () => undefined,
  aliases: ({ name }) => [{ resource: JOB_SETS.resource, name }],
  replicaTypeOf: groupNameOf,
  // Its runtime names the groups, and nearly all call that of the trainers `node`.
  podNamings: ({ name, status }) =>
    ['node', ...list(fields(status).jobsStatus).map((group) => textOrEmpty(group.name))].map((group) => podNamingOf(name, group)),
  isCreationFailure: (event) => event.reason === 'TrainJobResourcesCreationFailed' || JOB_SET.isCreationFailure(event),
  read,
};
