// A batch Job, whether it has a row of its own or is a launcher, a submitter or part of a JobSet.
import * as z from 'zod';
import { conditionList, podTemplate, readPart, timeField } from '../../objects/schema';
import type { ClusterEvent, KubeObject, Pod } from '../../objects/types';
import { toIndex } from '../../pods';

export const COMPLETION_INDEX = 'batch.kubernetes.io/job-completion-index';
export const DEFAULT_BACKOFF_LIMIT = 6;

const failureRule = z.object({
  action: z.string(),
  onExitCodes: z.object({ containerName: z.string().optional(), operator: z.string(), values: z.array(z.number()) }).optional(),
  onPodConditions: z.array(z.object({ type: z.string(), status: z.string().default('True') })).default([]),
});

export const batchSpec = z.object({
  parallelism: z.number().nonnegative().optional(),
  completions: z.number().nonnegative().optional(),
  completionMode: z.string().optional(),
  backoffLimit: z.number().optional(),
  backoffLimitPerIndex: z.number().optional(),
  maxFailedIndexes: z.number().optional(),
  activeDeadlineSeconds: z.number().optional(),
  ttlSecondsAfterFinished: z.number().optional(),
  suspend: z.boolean().default(false),
  managedBy: z.string().optional(),
  podFailurePolicy: z.object({ rules: z.array(failureRule).default([]) }).optional(),
  successPolicy: z
    .object({
      rules: z.array(z.object({ succeededIndexes: z.string().optional(), succeededCount: z.number().optional() })).default([]),
    })
    .optional(),
  template: podTemplate,
});

const uids = z.array(z.string()).default([]);

const batchStatus = z.object({
  conditions: conditionList,
  startTime: timeField,
  completionTime: timeField,
  active: z.number().default(0),
  ready: z.number().default(0),
  succeeded: z.number().default(0),
  failed: z.number().default(0),
  completedIndexes: z.string().default(''),
  failedIndexes: z.string().default(''),
  uncountedTerminatedPods: z.object({ succeeded: uids, failed: uids }).prefault({}),
});

export type BatchSpec = z.infer<typeof batchSpec>;

export interface BatchJob {
  name: string;
  /** Undefined where only its pods are available. */
  object?: KubeObject;
  spec: BatchSpec;
  status: z.infer<typeof batchStatus>;
  pods: Pod[];
  events: ClusterEvent[];
}

export function batchJobOf(object: KubeObject, pods: Pod[], events: ClusterEvent[]): BatchJob {
  return {
    name: object.name,
    object,
    spec: readPart(object, 'spec', batchSpec),
    status: readPart(object, 'status', batchStatus),
    pods,
    events,
  };
}

/** Stands for a child Job that is not available, from what its parent would have put in it. */
export function assumedBatchJob(name: string, spec: Partial<BatchSpec>, pods: Pod[], events: ClusterEvent[]): BatchJob {
  return { name, spec: { ...batchSpec.parse({}), ...spec }, status: batchStatus.parse({}), pods, events };
}

export const parallelismOf = (spec: BatchSpec): number => spec.parallelism ?? 1;

/** The API server sets both to 1 where neither is given. Undefined is a work queue. */
export function completionsOf(spec: BatchSpec): number | undefined {
  return spec.completions ?? (spec.parallelism === undefined ? 1 : undefined);
}

export function podsAtOnce(spec: BatchSpec): number {
  return Math.min(parallelismOf(spec), completionsOf(spec) ?? Infinity);
}

export const runsInWaves = (spec: BatchSpec): boolean => (completionsOf(spec) ?? 0) > parallelismOf(spec);

export const completionIndexOf = (pod: Pod): number | undefined => toIndex(pod.labels[COMPLETION_INDEX]);
