import * as z from 'zod';
import type { Context, Family } from '../../job';
import { BATCH_JOBS } from '../../objects/resources';
import { readPart } from '../../objects/schema';
import type { KubeObject } from '../../objects/types';
import { hasNotEnded, isReady } from '../../pods';
import { assumedBatchJob, batchJobOf } from '../batch/job';
import { progressOf, type Progress } from '../batch/progress';
import { jobStatus, replicaSpecs, runPolicy, type JobStatus, type PolicyReplica, type RunPolicy } from '../kubeflow/common';
import { flavourOf, roleOf, type Flavour } from './flavour';

const mpiSpec = runPolicy.extend({
  runPolicy: runPolicy.default({}),
  mpiReplicaSpecs: replicaSpecs,
  launcherCreationPolicy: z.string().optional(),
});

type MpiSpec = z.infer<typeof mpiSpec>;

export interface MpiJob extends Family {
  flavour: Flavour;
  /** Only the fields that this flavour obeys. */
  policy: RunPolicy;
  status: JobStatus;
  launcher: PolicyReplica;
  workers: PolicyReplica;
  /** Where a batch Job runs the launcher. */
  launcherProgress?: Progress;
  launcherJob?: KubeObject;
}

function policyOf(spec: MpiSpec, flavour: Flavour): RunPolicy {
  const { cleanPodPolicy } = spec;
  if (flavour === 'v2beta1') return spec.runPolicy;
  if (flavour === 'training') return { cleanPodPolicy, ...spec.runPolicy };
  if (flavour === 'oldV1') return { cleanPodPolicy };
  return {
    cleanPodPolicy,
    backoffLimit: spec.runPolicy.backoffLimit ?? spec.backoffLimit,
    activeDeadlineSeconds: spec.runPolicy.activeDeadlineSeconds ?? spec.activeDeadlineSeconds,
  };
}

export function readMpiJob(family: Family, context: Context): MpiJob {
  const flavour = flavourOf(family);
  const spec = readPart(family.job, 'spec', mpiSpec);
  const policy = policyOf(spec, flavour);
  const hasLauncherJob = flavour === 'v2beta1' || flavour === 'v1alpha2';

  const replica = (type: 'Launcher' | 'Worker', defaultPolicy: string): PolicyReplica => {
    const written = Object.entries(spec.mpiReplicaSpecs).find(([key]) => key.toLowerCase() === type.toLowerCase())?.[1];
    const pods = family.pods.filter((pod) => roleOf(pod) === type);
    // Unlike the other Kubeflow kinds, Worker.replicas defaults to 0.
    const wanted = type === 'Launcher' ? 1 : (written?.replicas ?? 0);
    const restartPolicy = defaultPolicy === 'Always' ? undefined : written?.restartPolicy;
    return {
      type,
      role: type === 'Launcher' ? 'launcher' : 'worker',
      wanted,
      pods,
      container: written?.template.containerNames[0],
      absent: Math.max(0, wanted - pods.length),
      startsFreely: type === 'Launcher',
      restartPolicy: restartPolicy || defaultPolicy,
      restartPolicyIsDefault: !restartPolicy,
      terminationGracePeriodSeconds: written?.template.terminationGracePeriodSeconds,
    };
  };
  const launcher = replica('Launcher', hasLauncherJob ? 'OnFailure' : 'Never');
  const workers = replica('Worker', flavour === 'v1alpha2' ? 'Always' : 'Never');

  let launcherProgress: Progress | undefined;
  const child = family.children.find(({ resource }) => resource === BATCH_JOBS.resource);
  if (hasLauncherJob) {
    const launcherJob = child
      ? batchJobOf(child, launcher.pods, family.events)
      : assumedBatchJob(`${family.job.name}-launcher`, { backoffLimit: policy.backoffLimit }, launcher.pods, family.events);
    launcherProgress = progressOf(launcherJob, context);
    const waitsForWorkers =
      spec.launcherCreationPolicy === 'WaitForWorkersReady' && workers.pods.filter(isReady).length < workers.wanted;
    launcher.absent = (waitsForWorkers && !child) || launcher.pods.some(hasNotEnded) ? 0 : launcherProgress.absent;
  }
  return {
    ...family,
    flavour,
    policy,
    status: readPart(family.job, 'status', jobStatus),
    launcher,
    workers,
    launcherProgress,
    launcherJob: child,
  };
}
