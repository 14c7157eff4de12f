// A JobSet read bottom-up: a Job whose pods meet its rule counts as finished, so that a lag at any level shows.
import * as z from 'zod';
import type { PodNaming } from '../../pod-names';
import { groupBy } from '@/lib/util/collections';
import type { Context, Members } from '../../job';
import { BATCH_JOBS, resourceType } from '../../objects/resources';
import { conditionList, readPart } from '../../objects/schema';
import type { KubeObject, Member, Pod } from '../../objects/types';
import { hasSucceeded, isReady } from '../../pods';
import { assumedBatchJob, batchJobOf, batchSpec, podsAtOnce, type BatchJob } from '../batch/job';
import { progressOf, type Progress } from '../batch/progress';

export const JOB_SETS = resourceType('jobsets', 'jobset.x-k8s.io', 'JobSet');

export const LABELS = {
  name: 'jobset.sigs.k8s.io/jobset-name',
  replicatedJob: 'jobset.sigs.k8s.io/replicatedjob-name',
  jobIndex: 'jobset.sigs.k8s.io/job-index',
  attempt: 'jobset.sigs.k8s.io/restart-attempt',
  jobAttempt: 'jobset.sigs.k8s.io/job-restart-attempt',
};

const names = z.array(z.string()).default([]);
const tally = z.number().default(0);
const perObject = z.array(z.number()).default([]);

const replicatedJob = z.object({
  name: z.string(),
  replicas: z.number().nonnegative().default(1),
  dependsOn: z.array(z.object({ name: z.string(), status: z.string() })).default([]),
  template: z.object({ spec: batchSpec.prefault({}) }).prefault({}),
});

const failureRule = z.object({
  action: z.string(),
  targetReplicatedJobs: names,
  onJobFailureReasons: names,
  onJobFailureMessagePatterns: names,
});

const jobSetSpec = z.object({
  replicatedJobs: z.array(replicatedJob).default([]),
  successPolicy: z.object({ operator: z.string().default('All'), targetReplicatedJobs: names }).prefault({}),
  failurePolicy: z
    .object({ maxRestarts: tally, restartStrategy: z.string().optional(), rules: z.array(failureRule).default([]) })
    .optional(),
  startupPolicy: z.object({ startupPolicyOrder: z.string().optional() }).optional(),
  suspend: z.boolean().default(false),
  managedBy: z.string().optional(),
  ttlSecondsAfterFinished: z.number().optional(),
});

export const jobCounts = z
  .array(
    z.object({
      name: z.string(),
      active: tally,
      ready: tally,
      succeeded: tally,
      failed: tally,
      jobRestarts: perObject,
      jobRestartsCountTowardsMax: perObject,
    }),
  )
  .default([]);

const jobSetStatus = z.object({
  conditions: conditionList,
  replicatedJobsStatus: jobCounts,
  restarts: tally,
  restartsCountTowardsMax: tally,
});

export type JobCounts = z.infer<typeof jobCounts>;

export type ChildJob = BatchJob & Progress;

export interface Group extends z.infer<typeof replicatedJob> {
  /** Of the current attempt. */
  jobs: ChildJob[];
  /** What it depends on is not there yet. */
  waits: boolean;
}

export interface JobSet extends Members {
  object: KubeObject;
  spec: z.infer<typeof jobSetSpec>;
  status: z.infer<typeof jobSetStatus>;
  groups: Group[];
  supersededJobs: KubeObject[];
  supersededPods: Pod[];
  lacksJobs: boolean;
}

export const groupNameOf = ({ labels }: Member): string => labels[LABELS.replicatedJob] ?? 'pods';

export const hasJobSucceeded = (job: ChildJob): boolean => job.outcome?.result === 'success';

function hasReached(group: Group | undefined, wanted: string, counts: JobCounts): boolean {
  if (!group) return false;
  const claimed = counts.find(({ name }) => name === group.name);
  const isUp = (job: ChildJob): boolean =>
    job.pods.filter((pod) => isReady(pod) || hasSucceeded(pod)).length >= podsAtOnce(job.spec);
  const found = group.jobs.filter((job) => hasJobSucceeded(job) || (wanted === 'Ready' && isUp(job))).length;
  return Math.max(found, (claimed?.succeeded ?? 0) + (wanted === 'Ready' ? (claimed?.ready ?? 0) : 0)) >= group.replicas;
}

/** Either the whole set has restarted since, or this one Job has. */
function isOfEarlierAttempt(member: Member, { restarts, replicatedJobsStatus }: JobSet['status']): boolean {
  const { labels } = member;
  const counts = replicatedJobsStatus.find(({ name }) => name === groupNameOf(member));
  const jobRestarts = counts?.jobRestarts[Number(labels[LABELS.jobIndex])] ?? 0;
  return Number(labels[LABELS.attempt] ?? restarts) < restarts || Number(labels[LABELS.jobAttempt] ?? jobRestarts) < jobRestarts;
}

export function restartsUsed({ spec, status }: JobSet): number {
  // Controllers from before failure rules write `restarts` alone.
  const ofSet = spec.failurePolicy?.rules.length
    ? status.restartsCountTowardsMax
    : Math.max(status.restarts, status.restartsCountTowardsMax);
  return status.replicatedJobsStatus
    .flatMap((counts) => counts.jobRestartsCountTowardsMax)
    .reduce((sum, used) => sum + used, ofSet);
}

export function readJobSet(object: KubeObject, members: Members, context: Context): JobSet {
  const spec = readPart(object, 'spec', jobSetSpec);
  const status = readPart(object, 'status', jobSetStatus);
  const isSuperseded = (member: Member): boolean => isOfEarlierAttempt(member, status);
  const allJobs = members.children.filter(({ resource }) => resource === BATCH_JOBS.resource);
  const jobsByGroup = groupBy(
    allJobs.filter((job) => !isSuperseded(job)),
    groupNameOf,
  );
  const podsByGroup = groupBy(
    members.pods.filter((pod) => !isSuperseded(pod)),
    groupNameOf,
  );

  const groups = spec.replicatedJobs.map((replicated): Group => {
    const podsByJob = groupBy(podsByGroup.get(replicated.name) ?? [], (pod) => pod.owner?.uid ?? '');
    const jobs = (jobsByGroup.get(replicated.name) ?? []).map((job) =>
      batchJobOf(job, podsByJob.get(job.uid) ?? [], members.events),
    );
    for (const job of jobs) podsByJob.delete(job.object?.uid ?? '');
    const template = { completionMode: 'Indexed', ...replicated.template.spec };
    for (const pods of podsByJob.values())
      jobs.push(assumedBatchJob(pods[0]?.owner?.name ?? replicated.name, template, pods, members.events));
    return { ...replicated, jobs: jobs.map((job) => ({ ...job, ...progressOf(job, context) })), waits: false };
  });
  const inOrder = spec.startupPolicy?.startupPolicyOrder === 'InOrder';
  groups.forEach((group, index) => {
    const needs = [...group.dependsOn, ...(inOrder ? groups.slice(0, index).map(({ name }) => ({ name, status: 'Ready' })) : [])];
    const isMet = needs.every((need) =>
      hasReached(
        groups.find(({ name }) => name === need.name),
        need.status,
        status.replicatedJobsStatus,
      ),
    );
    group.waits = group.jobs.length === 0 && !isMet;
  });
  return {
    ...members,
    object,
    spec,
    status,
    groups,
    supersededJobs: allJobs.filter(isSuperseded),
    supersededPods: members.pods.filter(isSuperseded),
    lacksJobs: context.lacks(BATCH_JOBS.resource),
  };
}

/** The Job's index comes before the pod's own, which only an Indexed Job gives. */
export const podNamingOf = (set: string, group: string): PodNaming => ({
  type: group,
  prefix: `${set}-${group}-`,
  rest: /^\d+(?:-(\d+))?-[a-z0-9]{5}$/,
});
