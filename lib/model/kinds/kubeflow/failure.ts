import type { Context, Observation, Outcome, PastExit } from '../../job';
import { time } from '../../objects/loose';
import { PODS } from '../../objects/resources';
import { sinceOf, trueCondition } from '../../objects/schema';
import type { Pod } from '../../objects/types';
import { hasFailed, trainingContainer } from '../../pods';
import { SECOND } from '../../time';
import { deadlineOutcome, describeCondition, firstOutcome, withinCount } from '../shared';
import { backoffOutcome, failedPodsOutcome, type PolicyReplica } from './common';
import type { TrainingJob } from './job';
import { replicaIndexOf } from './labels';

const OLD_RETRYABLE_CODES = [130, 137, 138, 143];
const EVENT_LAG = 5 * SECOND;
const TRAINER_ISSUES = 'https://github.com/kubeflow/trainer/issues/';

function isRetryable(code: number | undefined, { era }: TrainingJob): boolean {
  if (era.oldRetries) return code !== undefined && OLD_RETRYABLE_CODES.includes(code);
  return code === undefined || code >= 128;
}

export function retryableCodes({ era }: TrainingJob): string {
  return era.oldRetries ? 'exit codes 130, 137, 138 and 143' : 'exit codes of 128 and above';
}

const exitCodeOf = (pod: Pod, { container }: PolicyReplica): number | undefined => trainingContainer(pod, container)?.exit?.code;

function failsJob(pod: Pod, replica: PolicyReplica, job: TrainingJob): boolean {
  if (job.policy.backoffLimit === 0) return true;
  if (job.spec.enableDynamicWorker && replica.type === 'Worker') return false;
  if (replica.restartPolicy === 'ExitCode') return !isRetryable(exitCodeOf(pod, replica), job);
  return replica.restartPolicy === 'Never' || job.era.oldRetries;
}

export function failureOf(job: TrainingJob, context: Context): Outcome | undefined {
  const byPods = job.replicas.map((replica) => {
    const failed = withinCount(replica.pods.filter(hasFailed), replica.wanted, replicaIndexOf).filter((pod) =>
      failsJob(pod, replica, job),
    );
    const [first] = failed;
    const byCode = first && replica.restartPolicy === 'ExitCode' && !isRetryable(exitCodeOf(first, replica), job);
    const why = byCode ? ' with an exit code that is not retried' : ', with no retry allowed';
    return failedPodsOutcome(failed, why, job);
  });
  const deadline = deadlineOutcome(job.status.startTime, job.policy.activeDeadlineSeconds, context);
  const nudge =
    'From v1.3 the operator sets no timer for the deadline: any change to the job, such as a new annotation, also makes it check the deadline.';
  return firstOutcome([
    ...byPods,
    backoffOutcome(job.replicas, job.policy.backoffLimit),
    deadline && { ...deadline, evidence: [...(deadline.evidence ?? []), nudge] },
  ]);
}

export function exitsInEvents({ job, events, replicas }: TrainingJob): PastExit[] {
  const exits = events.filter(({ about, reason }) => about.uid === job.uid && reason === 'ExitedWithCode');
  return exits.flatMap(({ message, firstAt }) => {
    const [, pod, code] = /^Pod: [^.]+\.(\S+) exited with code (\d+)/.exec(message) ?? [];
    // A pod that succeeds gets the same Event, with code 0.
    if (!pod || code === '0') return [];
    const replica = replicas.find(({ type }) => pod.startsWith(`${job.name}-${type.toLowerCase()}-`));
    return replica ? [{ pod, type: replica.type, code: Number(code), at: firstAt }] : [];
  });
}

/** The operator that loses a Restarting condition rewrites Running in the same pass. */
function wasRunningRewritten({ status, framework, era, pods }: TrainingJob): boolean {
  if (framework.kind !== 'TFJob' || (pods.length > 0 && !era.oldDefaults)) return false;
  const failedAt = sinceOf(trueCondition(status.conditions, 'Failed'));
  const runningAt = time(status.conditions.find(({ type }) => type === 'Running')?.lastTransitionTime);
  if (failedAt === undefined || runningAt === undefined || status.startTime === undefined) return false;
  return Math.abs(failedAt - runningAt) <= SECOND && failedAt - status.startTime > 2 * SECOND;
}

function upstreamBug(job: TrainingJob, hasCode: boolean): Observation['upstream'] {
  if (job.framework.kind !== 'TFJob') return undefined;
  if (wasRunningRewritten(job) || job.era.oldDefaults) {
    return { title: 'A retryable exit fails a TFJob while another replica runs', url: `${TRAINER_ISSUES}1560`, fixedIn: 'v1.6' };
  }
  return hasCode
    ? undefined
    : { title: 'A deleted pod counts as failed (from v1.7; not fixed in v1.9.4)', url: `${TRAINER_ISSUES}2124` };
}

/** Whether a Failed job failed on something that its restart policy says to retry. */
export function deniedRetryOf(job: TrainingJob, context: Context): Observation | undefined {
  const failed = trueCondition(job.status.conditions, 'Failed');
  const blamed = /failed because \d+ (\w+) replica\(s\) failed/i.exec(failed?.message ?? '')?.[1]?.toLowerCase();
  const replica = job.replicas.find(({ type }) => type.toLowerCase() === blamed);
  if (!failed || !replica || replica.restartPolicy === 'Never' || job.policy.backoffLimit === 0) return undefined;

  const since = sinceOf(failed);
  const { type, restartPolicy } = replica;
  const evidence = [describeCondition(failed), `The ${type}'s restartPolicy is ${restartPolicy}.`];
  if (restartPolicy !== 'ExitCode') {
    const rule = `Under ${restartPolicy}, a pod that fails or is deleted is replaced.`;
    return {
      what: `its ${type} has restartPolicy ${restartPolicy} and should have been retried`,
      since,
      evidence,
      rule,
      upstream: upstreamBug(job, false),
    };
  }

  const failedPods = replica.pods.filter(hasFailed);
  const inPods = failedPods.map((pod) => ({ code: exitCodeOf(pod, replica), source: `Pod ${pod.name} has failed` }));
  const inEvents = exitsInEvents(job)
    .filter((exit) => exit.type === type && (exit.at ?? 0) <= (since ?? Infinity) + EVENT_LAG)
    .map(({ pod, code }) => ({ code, source: `An ExitedWithCode Event says that ${pod} exited` }));
  const exits = inPods.length > 0 ? inPods : inEvents;
  if (exits.some(({ code }) => !isRetryable(code, job))) return undefined;

  const rule = `Under ExitCode, ${retryableCodes(job)} are retried: the pod is replaced and the job continues.`;
  const signs = wasRunningRewritten(job)
    ? ['Running was rewritten in the same second as the failure, which matches the upstream bug.']
    : [];
  const [exit] = exits;
  if (exit) {
    // With no pod left, nothing says whether the operator was one that retried only four codes.
    const isEraInDoubt = job.pods.length === 0 && !OLD_RETRYABLE_CODES.includes(exit.code ?? 0);
    const code = exit.code === undefined ? 'no exit code' : `exit code ${exit.code}`;
    const what = `its ${type}'s ${exit.code === undefined ? 'failure' : `exit ${exit.code}`} under ExitCode should ${isEraInDoubt ? 'probably ' : ''}have been retried`;
    return {
      what,
      since,
      pods: failedPods,
      evidence: [...evidence, `${exit.source} with ${code}.`, ...signs],
      rule,
      upstream: upstreamBug(job, true),
    };
  }
  // Any policy but All leaves the pod of a real failure behind.
  const keepsFailedPods = ['None', 'Running', undefined].includes(job.policy.cleanPodPolicy);
  const isDefaultAll =
    job.policy.cleanPodPolicy === undefined && job.era.oldDefaults && job.framework.oldCleanPodPolicy === 'All';
  if ((!keepsFailedPods || isDefaultAll || context.lacks(PODS.resource)) && signs.length === 0) return undefined;
  const absence = 'No pod and no Event has an exit code. A real failure leaves its Failed pod behind, and there is none.';
  return {
    what: `its ${type} should probably have been retried under ExitCode`,
    since,
    evidence: [...evidence, ...(keepsFailedPods ? [absence] : []), ...signs],
    rule,
    upstream: upstreamBug(job, false),
  };
}
