import type { JobState, PolicyLine } from '@/lib/api/jobs';
import {
  isFinished,
  isLive,
  type Context,
  type Family,
  type JobKind,
  type JobModel,
  type Observation,
  type Replica,
} from '../../job';
import { fields, isBlank, list, textOrEmpty } from '../../objects/loose';
import { numbered } from '../../pod-names';
import { PODS, resourceType } from '../../objects/resources';
import type { Pod } from '../../objects/types';
import * as pod from '../../pods';
import { indexInName } from '../../pods';
import { waitingPodGroup } from '../../queues/pod-group';
import { after, earliest, iso, latest } from '../../time';
import { counted, joined, podsThat } from '@/lib/util/words';
import { absentReplicas, noPodLeft, noPodRuns, ruleLines, ttlLine } from '../shared';
import { copySpec } from './copy';
import {
  isElastic,
  isStale,
  JOB_NAME,
  JOB_VERSION,
  OUT_OF_SYNC,
  PARTITION,
  readVolcanoJob,
  roleOf,
  TASK,
  taskOf,
  type Policy,
  type Task,
  type VolcanoJob,
} from './job';
import {
  decidedAtOf,
  deniedRetryOf,
  eventsOf,
  evictionWaitOf,
  failuresUnderSuccess,
  isDue,
  isRestart,
  lostPodsOf,
  observe,
  outcomeOf,
  triggersOf,
} from './verdict';
import { COMMANDS, writesFor } from './writes';
import { SAFE_FIELDS } from './safe-fields';
import { labelledWithName } from '../../selectors';

const VOLCANO_JOBS = resourceType('jobs', 'batch.volcano.sh', 'Job');
const OPERATOR = 'volcano';

const STATES = new Map<string | undefined, JobState>([
  ['Pending', 'Pending'],
  ['Running', 'Running'],
  ['Restarting', 'Restarting'],
  ['Completing', 'Finishing'],
  ['Terminating', 'Finishing'],
  ['Aborting', 'Finishing'],
  ['Aborted', 'Suspended'],
  ['Completed', 'Succeeded'],
  ['Failed', 'Failed'],
  ['Terminated', 'Failed'],
]);

const SKIPPED_DELETIONS = {
  title: 'Volcano v1.4.0 deletes no pod once retryCount has reached maxRetry',
  url: 'https://github.com/volcano-sh/volcano/issues/1956',
  fixedIn: 'v1.4.1 and v1.5.0',
};

function waitsForOthers({ dependsOn, pods }: Task, { tasks }: VolcanoJob): boolean {
  if (!dependsOn?.name.length || pods.length > 0) return false;
  const isUp = (name: string): boolean =>
    tasks.some(
      (task) =>
        task.name === name &&
        task.pods.filter((one) => pod.isReady(one) || pod.hasSucceeded(one)).length >= (task.minAvailable ?? task.replicas),
    );
  return !(dependsOn.iteration === 'any' ? dependsOn.name.some(isUp) : dependsOn.name.every(isUp));
}

function notRunningOf(job: VolcanoJob, replicas: Replica[]): Observation | undefined {
  const due = job.tasks.filter((task) => !waitsForOthers(task, job));
  const notYetDue = job.total - due.reduce((sum, task) => sum + task.replicas, 0);
  const isShort =
    job.pods.length < job.spec.minAvailable - notYetDue || due.some(({ pods, minAvailable = 0 }) => pods.length < minAvailable);
  return (isShort ? absentReplicas(replicas) : undefined) ?? noPodRuns(job);
}

function notPendingOf({ pods, spec, total }: VolcanoJob): Observation | undefined {
  const present = pods.filter(pod.isNotTerminating);
  const started = present.filter((one) => pod.isRunning(one) || pod.hasEnded(one));
  if (
    started.length === 0 ||
    started.length < spec.minAvailable ||
    present.filter(pod.isPending).length > total - spec.minAvailable
  )
    return undefined;
  return {
    what: `${started.length} of its ${total} pods have started`,
    since: latest(started.map(pod.newestTimeOn)),
    pods: started,
  };
}

function transitionOf(job: VolcanoJob, state: JobState): Observation | undefined {
  if (state !== 'Finishing' && state !== 'Restarting') return undefined;
  const { pods, spec, status } = job;
  const isReplacement = (one: Pod): boolean => state === 'Restarting' && pod.isPending(one) && !isStale(one, job);
  // A restart of one task or pod leaves the others running, which is normal.
  const isDueToGo = (one: Pod): boolean => pod.hasNotEnded(one) && (state === 'Finishing' || isStale(one, job));
  const waitedFor = pods.filter((one) => pod.isTerminating(one) || isDueToGo(one));
  const terminating = waitedFor.filter(pod.isTerminating);
  if (state === 'Restarting' && waitedFor.length === 0 && (waitingPodGroup(job) || pods.some(isReplacement))) return undefined;
  const since = status.state.lastTransitionTime;
  if (terminating.length > 0 && terminating.length === waitedFor.length) {
    return {
      what: `${podsThat(terminating, 'is', 'are')} still terminating`,
      since: latest([since, earliest(terminating.map((one) => one.deletionAt))]),
      pods: terminating,
    };
  }
  if (waitedFor.length === 0)
    return noPodLeft(
      since,
      job.tasks.map(({ template }) => template),
    );
  const isKnownBug = status.retryCount >= (spec.maxRetry ?? 0);
  return {
    what: `the controller has not deleted ${counted(waitedFor.length - terminating.length, 'pod')}`,
    since,
    pods: waitedFor,
    evidence: isKnownBug
      ? [
          `retryCount is ${status.retryCount} and maxRetry is ${spec.maxRetry ?? 'unset'}, which probably triggered the upstream bug.`,
        ]
      : [],
    upstream: isKnownBug ? SKIPPED_DELETIONS : undefined,
  };
}

function triggerWords(policy: Policy): string {
  const triggers = [
    ...eventsOf(policy).map((event) => (event === '*' ? 'any event' : event)),
    ...(policy.exitCode ? [`exit ${policy.exitCode}`] : []),
  ];
  return joined(triggers, 'or');
}

function scopedPolicies({ tasks, spec }: VolcanoJob): { scope: string; policy: Policy }[] {
  return [
    ...tasks.flatMap(({ name, policies }) => policies.map((policy) => ({ scope: `task ${name}`, policy }))),
    ...spec.policies.map((policy) => ({ scope: 'any task', policy })),
  ];
}

function rulesOf(job: VolcanoJob): Pick<JobModel, 'successRule' | 'failureRule'> {
  const { minSuccess, minAvailable } = job.spec;
  const leadingTo = (action: string): string[] =>
    scopedPolicies(job).flatMap(({ scope, policy }) =>
      policy.action === action ? [`${triggerWords(policy)} happens in ${scope}`] : [],
    );
  const own =
    minSuccess === undefined
      ? `All pods have ended with at least ${minAvailable} succeeded`
      : `${counted(minSuccess, 'pod')} have succeeded`;
  return {
    successRule: `${[own, ...leadingTo('CompleteJob')].join(', or ')}.`,
    failureRule: `${['All pods have ended with too few successes', 'its retries run out', ...leadingTo('TerminateJob')].join(', or ')}.`,
  };
}

function policyLines(job: VolcanoJob): PolicyLine[] {
  const { maxRetry, ttlSecondsAfterFinished } = job.spec;
  return [
    ...scopedPolicies(job).map(({ scope, policy }) => ({
      topic: `On ${triggerWords(policy)}`,
      text: `In ${scope}: ${policy.action}${policy.timeout ? ` after ${policy.timeout}` : ''}.`,
    })),
    { topic: 'Retries', text: `${job.status.retryCount} of ${maxRetry ?? 0} used.`, isDefault: maxRetry === undefined },
    { topic: 'At the finish', text: 'The pods that have not ended are removed; the others stay.' },
    ttlLine(ttlSecondsAfterFinished),
  ];
}

function read(family: Family, context: Context): JobModel {
  const job = readVolcanoJob(family);
  const { pods, status, spec } = job;
  const { phase, lastTransitionTime } = status.state;
  const state = STATES.get(phase) ?? 'Unknown';
  const obeysPolicies = state === 'Pending' || state === 'Running';
  const triggers = obeysPolicies ? triggersOf(job) : [];
  const missed = triggers.find(
    (trigger) => (isRestart(trigger.action) || trigger.action === 'AbortJob') && isDue(trigger, context),
  );
  const timeoutEnd = latest(triggers.filter(({ hasTimeout }) => hasTimeout).map(({ dueAt }) => dueAt));
  const replicas = job.tasks.map((task) => ({
    type: task.name,
    role: roleOf(task, job),
    wanted: task.replicas,
    pods: task.pods,
    container: task.template.containerNames[0],
    absent: waitsForOthers(task, job) ? 0 : Math.max(0, task.replicas - task.pods.length),
    startsFreely: task.dependsOn !== undefined || isElastic(job),
    enough: isElastic(job) && state === 'Running' ? 0 : undefined,
  }));
  const evictionWait = obeysPolicies ? evictionWaitOf(job) : undefined;
  const rules = rulesOf(job);
  const notRunning = notRunningOf(job, replicas);
  const counts = { pending: pod.isPending, running: pod.isRunning, succeeded: pod.hasSucceeded, failed: pod.hasFailed };
  const completes = (task: Task): boolean => task.policies.some(({ action }) => action === 'CompleteJob');
  const history = status.conditions.length > 0 ? status.conditions : phase ? [{ status: phase, lastTransitionTime }] : [];
  return {
    ...rules,
    operator: OPERATOR,
    state,
    phase: phase === state ? undefined : phase,
    stateSince: lastTransitionTime,
    hasStatus: !isBlank(job.job.status),
    conditions: history.map((entry, index) => ({
      type: entry.status,
      status: index === history.length - 1 ? 'True' : 'False',
      since: iso(entry.lastTransitionTime),
      isEarlierPhase: index < history.length - 1 || undefined,
    })),
    suspendAsked: phase === 'Aborted',
    // A Command leaves no mark in the status.
    completedByHand: job.events.some(
      ({ reason, message }) => reason === 'TrainwatchComplete' || (reason === 'CommandIssued' && message.includes('CompleteJob')),
    ),
    replicas,
    indexOf: indexInName,
    deciders: job.tasks.some(completes) ? job.tasks.filter(completes).flatMap((task) => task.pods) : pods,
    outcome: obeysPolicies ? outcomeOf(job, triggers, context) : undefined,
    decidedAt: isLive(state) || phase?.startsWith('Abort') ? undefined : decidedAtOf(job),
    policy: [...ruleLines(rules), ...policyLines(job)],
    removal: {
      pods: pods.filter(pod.hasNotEnded),
      policy: 'Volcano removes the pods that have not ended and keeps the others',
      optional: pods.filter(pod.hasEnded),
      beforeFinish: !isLive(state),
    },
    expiresAt: isFinished(state) ? after(lastTransitionTime, spec.ttlSecondsAfterFinished) : undefined,
    notRunning: notRunning && { ...notRunning, ...evictionWait, notBefore: latest([timeoutEnd, evictionWait?.notBefore]) },
    notPending: notPendingOf(job),
    inTransition: transitionOf(job, state),
    retryDenied: deniedRetryOf(job),
    policyDue: missed && {
      ...observe(missed),
      what: `${missed.what}, and the ${missed.action} that its policy asks for has not happened`,
    },
    lostPods: obeysPolicies ? lostPodsOf(job, triggers) : [],
    unfinishedDeciders: failuresUnderSuccess(job),
    counts:
      obeysPolicies && !evictionWait
        ? (['pending', 'running', 'succeeded', 'failed'] as const).map((label) => ({
            label,
            claimed: status[label],
            found: pods.filter(counts[label]).length,
            pods,
          }))
        : [],
    countsHeldUntil: timeoutEnd,
    restartedAt: history.findLast((entry) => entry.status === 'Restarting')?.lastTransitionTime,
    writes: writesFor(job, missed?.action, timeoutEnd !== undefined && !context.clock.hasPassed(timeoutEnd)),
  };
}

export const VOLCANO_JOB: JobKind = {
  ...VOLCANO_JOBS,
  label: 'Volcano Job',
  apiVersion: 'batch.volcano.sh/v1alpha1',
  operator: OPERATOR,
  copySpec,
  childTypes: [],
  selectors: { [PODS.resource]: labelledWithName(JOB_NAME) },
  labelKeys: [JOB_NAME, TASK, PARTITION],
  safeFields: SAFE_FIELDS,
  annotationKeys: [TASK, JOB_VERSION, OUT_OF_SYNC],
  rights: [
    { verb: 'patch', resource: VOLCANO_JOBS.resource },
    { verb: 'create', resource: COMMANDS.resource },
    { verb: 'get', resource: COMMANDS.resource },
    { verb: 'delete', resource: COMMANDS.resource },
    { verb: 'delete', resource: PODS.resource },
  ],
  claim: (labels) => (labels[JOB_NAME] ? { resource: VOLCANO_JOBS.resource, name: labels[JOB_NAME] } : undefined),
  replicaTypeOf: taskOf,
  podNamings: ({ name, spec }) =>
    list(fields(spec).tasks).map((task) => numbered(textOrEmpty(task.name), `${name}-${task.name}`)),
  isCreationFailure: ({ reason }) => reason === 'FailedCreate',
  read,
};
