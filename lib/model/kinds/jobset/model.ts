// The part of the model that a JobSet and the TrainJob above one share.
import type { JobState, PolicyLine } from '@/lib/api/jobs';
import { isLive, type Context, type CountCheck, type JobModel, type Observation, type Removal, type Replica } from '../../job';
import { BATCH_JOBS } from '../../objects/resources';
import { sinceOf, trueCondition } from '../../objects/schema';
import type { Ms, Pod } from '../../objects/types';
import { deleteEach, ownersOf, patchStatus, type Consequences, type Step } from '../../steps';
import { hasFailed, hasNotEnded, hasSucceeded, isActive, isNotTerminating, isRunning, isTerminating, toIndex } from '../../pods';
import { roleByName } from '../../roles';
import { earliest, latest } from '../../time';
import { joined, named, podsThat, span } from '@/lib/util/words';
import { completionIndexOf, completionsOf, podsAtOnce, runsInWaves } from '../batch/job';
import {
  absentReplicas,
  allPodsRun,
  completedCondition,
  noPodStarts,
  ruleLines,
  ttlConsequences,
  withCondition,
} from '../shared';
import {
  groupNameOf,
  hasJobSucceeded,
  LABELS,
  restartsUsed,
  type ChildJob,
  type Group,
  type JobCounts,
  type JobSet,
} from './set';
import { restartedAtOf } from './restart';
import { successOf, targetsOf, verdictOf } from './verdict';

/** The counts are of Jobs, and all are 0 while a Job fails, backs off or shuts down. */
export function hasRun(counts: JobCounts, pods: readonly Pod[], set: JobSet | undefined): boolean {
  const jobs = set?.groups.flatMap((group) => group.jobs) ?? [];
  const hasEndedPods = pods.some(hasFailed) || jobs.some(({ status }) => status.failed + status.succeeded > 0);
  const isCounted = counts.some(
    ({ ready, succeeded, failed, active }) => ready + succeeded + failed > 0 || (active > 0 && pods.some(isRunning)),
  );
  return isCounted || (counts.length > 0 && hasEndedPods);
}

export function isRestarting({ status, supersededJobs }: JobSet): boolean {
  if (trueCondition(status.conditions, 'Completed', 'Failed')) return false;
  return trueCondition(status.conditions, 'RestartingJobSet') !== undefined || supersededJobs.length > 0;
}

function jobsMissingFrom({ name, replicas, jobs, waits }: Group, { lacksJobs, status }: JobSet): number {
  // Without the Jobs, a finished one whose pods are gone shows only in the counts.
  const claimed = status.replicatedJobsStatus.find((counts) => counts.name === name)?.succeeded ?? 0;
  const unseen = lacksJobs ? Math.max(0, claimed - jobs.filter(hasJobSucceeded).length) : 0;
  return waits ? 0 : Math.max(0, replicas - jobs.length - unseen);
}

function replicaOf(group: Group, index: number, set: JobSet): Replica {
  const { spec } = group.template;
  return {
    type: group.name,
    role: roleByName(group.name),
    wanted: group.replicas * podsAtOnce(spec),
    pods: group.jobs.flatMap((job) => job.pods),
    container: spec.template.containerNames[0],
    absent: group.jobs.reduce((sum, job) => sum + job.absent, jobsMissingFrom(group, set) * podsAtOnce(spec)),
    startsFreely:
      group.dependsOn.length > 0 || runsInWaves(spec) || (index > 0 && set.spec.startupPolicy?.startupPolicyOrder === 'InOrder'),
    restartsWithGroup: set.spec.failurePolicy?.restartStrategy === 'InPlaceRestart',
  };
}

const restartBegan = ({ status }: JobSet): Ms | undefined => sinceOf(trueCondition(status.conditions, 'RestartingJobSet'));

/** Slow starts prolong a restart, so only these three things make it stuck. */
function stuckRestartOf(set: JobSet): Observation | undefined {
  const began = restartBegan(set);
  const undeleted = set.supersededJobs.filter(({ deletionAt }) => deletionAt === undefined);
  if (undeleted.length > 0) return { what: `${named(undeleted)} of the last attempt has not been deleted`, since: began };
  const dying = set.supersededPods.filter(isTerminating);
  if (dying.length > 0) {
    return {
      what: `${podsThat(dying, 'is', 'are')} still terminating`,
      since: earliest(dying.map((pod) => pod.deletionAt)),
      pods: dying,
    };
  }
  const short = set.groups.filter((group) => jobsMissingFrom(group, set) > 0);
  return short.length > 0
    ? { what: `Jobs of ${named(short)} have not been recreated`, since: undefined, notBefore: began }
    : undefined;
}

function countsOf(set: JobSet, counts: JobCounts): CountCheck[] {
  if (set.lacksJobs) return [];
  return set.groups.flatMap(({ name, jobs }) => {
    const claimed = counts.find((one) => one.name === name);
    const pods = jobs.flatMap((job) => job.pods);
    const check = (field: 'active' | 'succeeded' | 'failed', test: (job: ChildJob) => boolean): CountCheck => ({
      label: `${name} ${field} Jobs`,
      claimed: claimed?.[field] ?? 0,
      found: jobs.filter(test).length,
      pods,
    });
    const unfinished = jobs.filter((job) => job.object && !job.outcome);
    return [
      check('active', (job) => !job.outcome && job.pods.some(isActive)),
      check('succeeded', hasJobSucceeded),
      check('failed', (job) => job.outcome?.result === 'failure'),
      ...unfinished.map((job) => ({
        label: `${job.name} active`,
        claimed: job.status.active,
        found: job.pods.filter(isActive).length,
        pods: job.pods,
      })),
    ];
  });
}

const isJobFinished = (job: ChildJob): boolean =>
  job.object ? trueCondition(job.status.conditions, 'Complete', 'Failed') !== undefined : job.outcome !== undefined;

export function suspensionRemoval(pods: Pod[], isStillAsked: boolean): Removal {
  return {
    pods: isStillAsked ? pods.filter(hasNotEnded) : [],
    policy: 'suspension removes the pods that still run',
    optional: [],
  };
}

function removalOf(set: JobSet, state: JobState): Removal {
  if (state === 'Suspended') return suspensionRemoval(set.pods, set.spec.suspend);
  const current = set.groups.flatMap(({ jobs }) =>
    jobs.flatMap((job) => (isJobFinished(job) ? job.pods.filter(hasNotEnded) : job.pods)),
  );
  return {
    pods: [...current, ...set.supersededPods.filter(hasNotEnded)],
    policy: 'a JobSet removes its unfinished Jobs with their pods, and keeps the finished ones',
    optional: [],
  };
}

/** A pod's Job would replace it, so the Job is deleted. Only a pod whose Job has finished or is gone is deleted by itself. */
export function removalSteps(set: JobSet, pods: Pod[]): Step[] {
  const spared = new Set(set.groups.flatMap(({ jobs }) => jobs.filter(isJobFinished).flatMap((job) => job.pods)));
  const jobUids = new Set(set.children.map(({ uid }) => uid));
  const goesWithJob = (pod: Pod): boolean => !spared.has(pod) && (set.lacksJobs || jobUids.has(pod.owner?.uid ?? ''));
  // One that is in back-off has no pod just now, and would make another.
  const podless = set.groups.flatMap(({ jobs }) =>
    jobs.flatMap((job) =>
      job.object && !job.object.deletionAt && job.pods.length === 0 && !isJobFinished(job) ? job.object : [],
    ),
  );
  return [
    ...deleteEach([...ownersOf(pods.filter(goesWithJob), BATCH_JOBS), ...podless], ' with its pods'),
    ...deleteEach(pods.filter((pod) => !goesWithJob(pod))),
  ];
}

/** A Job that only waits for these pods then finishes, and the JobSet acts on that. */
export function afterPodsGo(set: JobSet, state: JobState, gone: Pod[]): Consequences | undefined {
  const waiting = set.groups.flatMap(({ jobs }) => jobs).filter((job) => job.outcome?.recorded && !isJobFinished(job));
  const owners = new Set(gone.map(({ owner }) => owner?.uid));
  if (!isLive(state) || !waiting.some((job) => owners.has(job.object?.uid))) return undefined;
  const { outcome, restartDue } = verdictOf(set);
  if (restartDue) {
    const warning = 'Their Job then fails, and the failurePolicy restarts the JobSet.';
    return { warnings: [warning], podsToFollow: set.pods, replacesPods: true };
  }
  if (!outcome) return undefined;
  const ttl = ttlConsequences(set.spec.ttlSecondsAfterFinished, set.pods);
  return {
    warnings: [
      `Their Job then finishes, and the JobSet ${outcome.result === 'success' ? 'completes' : 'fails'}.`,
      ...ttl.warnings,
    ],
    podsToFollow: ttl.podsToFollow ?? removalOf(set, state).pods,
  };
}

export function completeStep({ object, status }: JobSet, context: Context): Step {
  const conditions = withCondition(status.conditions, completedCondition('Completed', context));
  return patchStatus(object, { conditions, terminalState: 'Completed' }, `Set Completed on JobSet ${object.name}`, context);
}

function rulesOf(set: JobSet): Pick<JobModel, 'successRule' | 'failureRule'> {
  const { successPolicy, failurePolicy } = set.spec;
  const targets = joined(
    targetsOf(set).map(({ name }) => name),
    successPolicy.operator === 'Any' ? 'or' : 'and',
  );
  const byRule = failurePolicy?.rules.some(({ action }) => action === 'FailJobSet') ? ', or matches a FailJobSet rule' : '';
  return {
    successRule: `${successPolicy.operator === 'Any' ? 'Any' : 'Every'} Job of ${targets} completes.`,
    failureRule: failurePolicy ? `A Job fails with no restart left${byRule}.` : 'Any of its Jobs fails.',
  };
}

function policyLines(set: JobSet): PolicyLine[] {
  const { spec, groups } = set;
  const used = `${restartsUsed(set)} of ${spec.failurePolicy?.maxRestarts} used.`;
  return [
    ...groups.flatMap(({ name, dependsOn }) =>
      dependsOn.length > 0
        ? [{ topic: `${name} starts`, text: `Once ${joined(dependsOn.map((need) => `${need.name} is ${need.status}`))}.` }]
        : [],
    ),
    ...groups.flatMap(({ name, template }) => {
      const ttl = template.spec.ttlSecondsAfterFinished;
      if (ttl === undefined) return [];
      return {
        topic: `${name} expires`,
        text: `${span(ttl)} after its end. If the JobSet is still live then, that step runs again.`,
      };
    }),
    {
      topic: 'Restarts',
      text: spec.failurePolicy ? `A failed Job restarts all Jobs. ${used}` : 'The JobSet as a whole is not restarted.',
      isDefault: !spec.failurePolicy,
    },
    { topic: 'At the finish', text: 'Unfinished Jobs are removed with their pods; finished ones stay.' },
  ];
}

type SharedFields =
  'replicas' | 'superseded' | 'indexOf' | 'deciders' | 'successRule' | 'failureRule' | 'outcome' | 'policy' | 'removal';
type SharedObservations =
  | 'notRunning'
  | 'restartDue'
  | 'restartedAt'
  | 'notPending'
  | 'inTransition'
  | 'unfinishedDeciders'
  | 'counts'
  | 'countsHeldUntil';

export function modelOfSet(set: JobSet, state: JobState, counts: JobCounts): Pick<JobModel, SharedFields | SharedObservations> {
  const replicas = set.groups.map((group, index) => replicaOf(group, index, set));
  const { outcome, restartDue } = verdictOf(set);
  const jobs = set.groups.flatMap((group) => group.jobs);
  const short = jobs.filter(({ absent }) => absent > 0);
  // A TrainJob does not record its JobSet's restart, so the children's timestamps must delay a finding about missing pods.
  const heldUntil = latest([
    restartBegan(set),
    ...short.map((job) => job.object?.createdAt),
    ...jobs.map((job) => job.backoffEnd),
  ]);
  const undatedWaitMs = short.reduce((longest, job) => Math.max(longest, job.undatedWaitMs ?? 0), 0);
  const missing = absentReplicas(replicas) ?? noPodStarts(set);
  const rules = rulesOf(set);
  const targetJobs = targetsOf(set).flatMap(({ jobs }) => jobs);
  const unfinished = targetJobs
    .filter((job) => !hasJobSucceeded(job))
    .flatMap((job) => job.pods.filter((pod) => !hasSucceeded(pod) && isNotTerminating(pod)));
  return {
    ...rules,
    replicas,
    superseded: set.supersededPods,
    indexOf: (pod) => {
      const spec = set.groups.find(({ name }) => name === groupNameOf(pod))?.template.spec;
      return (toIndex(pod.labels[LABELS.jobIndex]) ?? 0) * ((spec && completionsOf(spec)) ?? 1) + (completionIndexOf(pod) ?? 0);
    },
    deciders: targetJobs.flatMap((job) => job.pods),
    outcome,
    policy: [...ruleLines(rules), ...policyLines(set)],
    removal: removalOf(set, state),
    notRunning: missing && { ...missing, notBefore: heldUntil, undatedWaitMs },
    restartDue,
    restartedAt: restartedAtOf(set),
    notPending: allPodsRun(replicas.filter((_, index) => !set.groups[index]?.waits)),
    inTransition: state === 'Restarting' ? stuckRestartOf(set) : undefined,
    unfinishedDeciders: successOf(set) ? [] : unfinished,
    counts: countsOf(set, counts),
    countsHeldUntil: heldUntil,
  };
}
