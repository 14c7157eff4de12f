// The job API that the Training Operator's kinds and every MPIJob share.
import * as z from 'zod';
import type { JobState } from '@/lib/api/jobs';
import type { Context, Family, JobModel, Observation, Outcome, Replica } from '../../job';
import { isBlank } from '../../objects/loose';
import {
  conditionList,
  conditionViews,
  podTemplate,
  sinceOf,
  timeField,
  trueCondition,
  type Condition,
} from '../../objects/schema';
import type { KubeObject, Ms, Pod } from '../../objects/types';
import { COMPLETED_REASON, type Consequences } from '../../steps';
import {
  endsOf,
  hasEnded,
  hasFailed,
  isPending,
  isRunning,
  isTerminating,
  newestTimeOn,
  restartLimitReachedAt,
  restartsOf,
} from '../../pods';
import { earliest, iso, latest } from '../../time';
import { counted, podsThat } from '@/lib/util/words';
import { conflictIn, noPodLeft, stateByConditions, ttlConsequences, withCondition } from '../shared';

export const TRAINING = 'training.kubeflow.org/';
export const TRAINING_OPERATOR = 'kubeflow.org/training-operator';

export const runPolicy = z.object({
  cleanPodPolicy: z.string().optional(),
  ttlSecondsAfterFinished: z.number().optional(),
  activeDeadlineSeconds: z.number().optional(),
  backoffLimit: z.number().optional(),
  suspend: z.boolean().optional(),
  managedBy: z.string().optional(),
});

export type RunPolicy = z.infer<typeof runPolicy>;

export const replicaSpecs = z.record(
  z.string(),
  z.object({ replicas: z.number().nonnegative().optional(), restartPolicy: z.string().optional(), template: podTemplate }),
);

const replicaStatuses = z
  .record(
    z.string(),
    z.object({ active: z.number().default(0), succeeded: z.number().default(0), failed: z.number().default(0) }),
  )
  .optional();

export const jobStatus = z.object({
  conditions: conditionList,
  startTime: timeField,
  completionTime: timeField,
  replicaStatuses,
  tfReplicaStatuses: replicaStatuses,
});

export type JobStatus = z.infer<typeof jobStatus>;

export interface PolicyReplica extends Replica {
  restartPolicy: string;
  restartPolicyIsDefault: boolean;
  terminationGracePeriodSeconds?: number;
}

const STATE_ORDER: [string, JobState][] = [
  ['Failed', 'Failed'],
  ['Succeeded', 'Succeeded'],
  ['Suspended', 'Suspended'],
  ['Restarting', 'Restarting'],
  ['Running', 'Running'],
  ['Created', 'Pending'],
];

type Claims = Pick<
  JobModel,
  'state' | 'stateSince' | 'hasStatus' | 'conditions' | 'alsoSucceeded' | 'completedByHand' | 'resumedAt'
>;

export function claimsOf(job: KubeObject, { conditions }: JobStatus): Claims {
  return {
    ...(stateByConditions(conditions, STATE_ORDER) ?? { state: 'Unknown' }),
    hasStatus: !isBlank(job.status),
    conditions: conditionViews(conditions),
    alsoSucceeded: conflictIn(conditions, 'Succeeded'),
    completedByHand: trueCondition(conditions, 'Succeeded')?.reason === COMPLETED_REASON,
    resumedAt: sinceOf(conditions.find(({ type, status }) => type === 'Suspended' && status === 'False')),
  };
}

export function claimedCounts(status: JobStatus, type: string): { active: number; succeeded: number; failed: number } {
  const entries = Object.entries(status.replicaStatuses ?? {}).concat(Object.entries(status.tfReplicaStatuses ?? {}));
  return entries.find(([key]) => key.toLowerCase() === type.toLowerCase())?.[1] ?? { active: 0, succeeded: 0, failed: 0 };
}

export function failedPodsOutcome(pods: Pod[], why: string, { events }: Family): Outcome | undefined {
  if (pods.length === 0) return undefined;
  return { result: 'failure', what: `${podsThat(pods, 'failed', 'failed')}${why}`, since: earliest(endsOf(pods, events)), pods };
}

/** Only restarts in Running pods count: a replaced pod starts again from 0. */
export function backoffOutcome(replicas: readonly PolicyReplica[], limit: number | undefined): Outcome | undefined {
  if (limit === undefined) return undefined;
  const pods = replicas
    .filter(({ restartPolicy }) => restartPolicy !== 'Never')
    .flatMap((replica) => replica.pods.filter(isRunning));
  const restarts = restartsOf(pods);
  if (restarts < Math.max(limit, 1)) return undefined;
  const restarted = pods.filter((pod) => restartsOf([pod]) > 0);
  const since = restartLimitReachedAt(pods, Math.max(limit, 1));
  return {
    result: 'failure',
    what: `${counted(restarts, 'restart')} reached its backoffLimit of ${limit}`,
    since,
    pods: restarted,
  };
}

/** The operator may reset the condition's time on every pass, so the pods date a restart where they can. */
export function restartInTransition(
  { pods, events }: Family,
  replicas: readonly PolicyReplica[],
  restartingSince: Ms | undefined,
): Observation | undefined {
  const terminating = pods.filter(isTerminating);
  if (terminating.length > 0) {
    const what = `${podsThat(terminating, 'is', 'are')} still terminating, and a replacement needs the same name`;
    return { what, since: earliest(terminating.map((pod) => pod.deletionAt)), pods: terminating };
  }
  const failed = pods.filter(hasFailed);
  if (failed.length > 0) {
    return {
      what: `${podsThat(failed, 'has', 'have')} failed and not been replaced`,
      since: earliest(endsOf(failed, events)),
      pods: failed,
    };
  }
  if (pods.some(isPending)) return undefined;
  const since = latest([restartingSince, ...pods.map(newestTimeOn)]);
  const what = 'no pod is being replaced';
  return replicas.some(({ absent }) => absent > 0) ? { ...noPodLeft(since, replicas), what } : { what, since };
}

/** `completionTime` is never left out: with a TTL set, tf-operator v1.1 panics without it. */
export function finishedStatus(status: JobStatus, outcome: Condition, { clock }: Context): Record<string, unknown> {
  const stopped = status.conditions.map((condition) =>
    condition.type === 'Running' || condition.type === 'Restarting' ? { ...condition, status: 'False' } : condition,
  );
  return {
    completionTime: iso(clock.now),
    conditions: withCondition(stopped, { ...outcome, lastUpdateTime: iso(clock.now) }),
    // The CRDs of v1.3 to v1.6 require the field.
    ...(status.replicaStatuses ? {} : { replicaStatuses: {} }),
  };
}

export const isRunningOrPending = (pod: Pod): boolean => isRunning(pod) || isPending(pod);

export function sourceOfPolicy(written: string | undefined, inEffect: string): string {
  return `cleanPodPolicy ${inEffect === '' ? '""' : inEffect}${written === undefined ? ' (the default)' : ''}`;
}

/** What follows from a finish that the Training Operator did not write itself. */
export function finishConsequences({ ttlSecondsAfterFinished, cleanPodPolicy }: RunPolicy, pods: Pod[]): Consequences {
  const ttl = ttlConsequences(ttlSecondsAfterFinished, pods);
  const mayTakeEnded = cleanPodPolicy === 'Running' && pods.some(hasEnded);
  const warning =
    'An operator that was paused may also delete the pods that have ended, with their logs, despite cleanPodPolicy Running.';
  return { ...ttl, warnings: [...ttl.warnings, ...(mayTakeEnded ? [warning] : [])] };
}
