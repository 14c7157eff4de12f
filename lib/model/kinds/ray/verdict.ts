// How a RayJob has ended. Only Ray's own jobStatus proves a success: the submitter exits with 0 whenever its log stream closes.
import type { JobState } from '@/lib/api/jobs';
import type { Context, JobModel, Observation, Outcome, UnknownOutcome } from '../../job';
import type { Ms, Pod } from '../../objects/types';
import { isActive, isRunning, restartedAt, trainingContainer } from '../../pods';
import { after, earliest, latest, MINUTE, SECOND } from '../../time';
import { kubectl, span } from '@/lib/util/words';
import { deadlineOutcome, firstOutcome } from '../shared';
import { FAULT_TOLERANCE, replicaTypeOf, type RayJob } from './job';

/** How long the operator waits for a silent dashboard, or for the submitter after Ray's end. */
export const PATIENCE_SECONDS = 300;
const TRANSITION_LIMIT = 'JobDeploymentStatusTransitionGracePeriodExceeded';
/** The operator's limit is 30 s. A failure this soon after the submitter's end shows that the operator was running. */
const PROMPT_FAILURE = 45 * SECOND;
const FIRST_HEAD_WITHIN = 5 * MINUTE;

const headOf = ({ clusterPods }: RayJob): Pod | undefined =>
  clusterPods.find((pod) => replicaTypeOf(pod) === 'head' && isActive(pod));

const beganAt = (pod: Pod): Ms | undefined => earliest([pod.createdAt, pod.startedAt]);

/** A new head knows nothing of the run, unless GCS fault tolerance is on. */
export function replacedHeadOf(ray: RayJob): Observation | undefined {
  const { job, cluster, layout, status, submitterPods, clusterPods } = ray;
  const head = headOf(ray);
  const isTolerant = layout.gcsFaultToleranceOptions || [job, cluster].some((one) => one?.labels[FAULT_TOLERANCE] === 'true');
  if (!head || isTolerant) return undefined;
  const container = trainingContainer(head, layout.headGroupSpec.template.containerNames[0]);
  const since = latest([beganAt(head), container && restartedAt(container)]);
  const clusterBegan = earliest([cluster?.createdAt, ...clusterPods.map(beganAt)]);
  const runBegan =
    status.rayJobInfo.startTime ?? latest(submitterPods.map(beganAt)) ?? (clusterBegan && clusterBegan + FIRST_HEAD_WITHIN);
  if (since === undefined || runBegan === undefined || since <= runBegan + SECOND) return undefined;
  return {
    what: `The head pod was ${container?.restarts ? 'restarted' : 'replaced'} during the run`,
    since,
    pods: [head],
    evidence: [`${head.name} started after the Ray job did, and GCS fault tolerance is off.`],
    rule: 'The driver and the state of the run are in the head pod. A new head starts empty.',
    nextStep: 'The run is probably lost. Delete the RayJob to free its GPUs, and submit it again from your last checkpoint.',
  };
}

export function isFirstHeadRunning(ray: RayJob): boolean {
  const head = headOf(ray);
  return ray.borrowsCluster || (head !== undefined && isRunning(head) && !replacedHeadOf(ray));
}

function successOf({ spec, status, submitted }: RayJob, { clock }: Context): Outcome | undefined {
  const success = { result: 'success', what: 'Ray reports success', since: status.rayJobInfo.endTime } as const;
  if (submitted) return { ...submitted, ...success, since: submitted.since };
  if (spec.submissionMode !== 'K8sJobMode' && spec.submissionMode !== 'SidecarMode') return success;
  const givenUpAt = after(success.since, PATIENCE_SECONDS);
  if (givenUpAt !== undefined && !clock.hasPassed(givenUpAt)) return undefined;
  return {
    ...success,
    what: 'Ray reports success, and the submitter has not exited',
    since: givenUpAt,
    undatedWaitMs: PATIENCE_SECONDS * SECOND,
  };
}

function unknownOutcomeOf(ray: RayJob, submitted: Outcome): UnknownOutcome {
  const { jobStatus } = ray.status;
  const head = headOf(ray);
  const said = { ...submitted, evidence: [`Ray last reported ${jobStatus || 'nothing'}.`] };
  if (jobStatus === 'STOPPED') {
    return {
      ...said,
      what: 'Ray reports that the job was stopped',
      nextStep: 'Complete with an override records the end, and keeps STOPPED.',
    };
  }
  const rule =
    'The submitter exits with 0 whenever its log stream closes: after a success, after a failure, and while training continues.';
  const replaced = replacedHeadOf(ray);
  if (replaced) return { ...said, rule, what: `${replaced.what}, and the submitter has exited`, nextStep: replaced.nextStep };
  return {
    ...said,
    rule,
    what: `The submitter has exited, and Ray has reported no result${head || ray.borrowsCluster ? '' : '; the head pod is gone'}`,
    mayStillTrain: isFirstHeadRunning(ray),
    nextStep:
      'Ask Ray how the job ended. If it succeeded, Complete with an override. Do not restart KubeRay first: it would fail the job without asking Ray.',
    command: head && kubectl(head.namespace, 'exec', head.name, '--', 'ray', 'job', 'list'),
  };
}

export function verdictOf(
  ray: RayJob,
  state: JobState,
  context: Context,
): Pick<JobModel, 'outcome' | 'unknownOutcome' | 'policyDue'> {
  const { spec, status, submitted } = ray;
  // While it retries, the submitter is the last attempt's.
  if (state === 'Restarting') return {};
  const silentAt = after(status.jobStatusCheckFailureStartTime, PATIENCE_SECONDS);
  const silence: Outcome = { result: 'failure', what: "Ray's dashboard stopped answering", since: silentAt };
  const final = firstOutcome([
    deadlineOutcome(status.startTime, spec.activeDeadlineSeconds, context),
    state === 'Pending' ? deadlineOutcome(status.startTime, spec.preRunningDeadlineSeconds, context) : undefined,
    silentAt !== undefined && context.clock.hasPassed(silentAt) ? silence : undefined,
  ]);
  if (final) return { outcome: final };

  const hasRayFailed = status.jobStatus === 'FAILED';
  if (!hasRayFailed && submitted?.result !== 'failure') {
    if (status.jobStatus === 'SUCCEEDED') return { outcome: successOf(ray, context) };
    return { unknownOutcome: submitted && unknownOutcomeOf(ray, submitted) };
  }
  const failure: Outcome = {
    since: after(status.rayJobInfo.endTime, PATIENCE_SECONDS),
    undatedWaitMs: PATIENCE_SECONDS * SECOND,
    ...submitted,
    result: 'failure',
    what: hasRayFailed ? 'Ray reports a failure' : 'The submitter failed',
    mayStillTrain: status.jobStatus === 'RUNNING' && isFirstHeadRunning(ray),
  };
  if (status.failed >= spec.backoffLimit) return { outcome: failure };
  return { policyDue: { ...failure, what: `${failure.what}, and the retry that its backoffLimit allows has not begun` } };
}

/** KubeRay failed the job without asking Ray. */
export function missedSuccessOf({ status, submitted }: RayJob): Observation | undefined {
  if (status.reason !== TRANSITION_LIMIT || submitted?.result !== 'success') return undefined;
  const delay = (status.endTime ?? NaN) - (submitted.since ?? NaN);
  return {
    what:
      delay <= PROMPT_FAILURE
        ? 'KubeRay failed it 30 s after its submitter exited. Probably the log stream dropped, and a live run was stopped'
        : 'KubeRay failed it without asking Ray. Probably it succeeded while the operator was down, but a dropped log stream looks the same',
    since: status.endTime,
    pods: submitted.pods,
    evidence: [
      `The only reason for the failure is ${TRANSITION_LIMIT}.`,
      ...(delay >= 0 ? [`It came ${span(delay / SECOND)} after the submitter exited with 0.`] : []),
    ],
    rule: 'KubeRay fails a job that still says Running 30 s after its submitter exited. The submitter exits whenever its log stream closes.',
    nextStep:
      "Read the end of the submitter's log, and check the last checkpoint, before you use the output or run the job again.",
  };
}
