import { tolerate } from '../admin';
import {
  admittedStatus,
  type ClusterQueue,
  gpusAskedBy,
  KUEUE,
  type LocalQueue,
  QUEUE_LABEL,
  refusedStatus,
  withConditions,
  type Workload,
  workloadFor,
} from '../kueue-objects';
import { type Condition, isTrue, type KubeObject } from '../objects';
import { flavorOf, Quota } from './quota';
import type { World } from './world';

interface QueuedJob extends KubeObject {
  spec: { suspend?: boolean; runPolicy?: { suspend?: boolean } };
  status?: { conditions?: Condition[] };
}

const JOBS = ['/apis/batch/v1/jobs', '/apis/kubeflow.org/v1/pytorchjobs'];
const ENDS = ['Complete', 'Succeeded', 'Failed'];

/** Stands in for Kueue, for batch Jobs and PyTorchJobs. It admits by priority and age, lends within a cohort, and never preempts. */
export function startKueue(world: World): void {
  const jobs = JOBS.map((path) => world.mirror<QueuedJob>(path));
  const workloads = world.mirror<Workload>(`/apis/${KUEUE}/v1beta2/workloads`);
  const clusterQueues = world.mirror<ClusterQueue>(`/apis/${KUEUE}/v1beta2/clusterqueues`);
  const localQueues = world.mirror<LocalQueue>(`/apis/${KUEUE}/v1beta2/localqueues`);
  const workloadOf = ({ metadata }: QueuedJob): Workload | undefined =>
    workloads.all().find((one) => one.metadata.ownerReferences?.[0]?.uid === metadata.uid);

  world.reconcile(
    () =>
      jobs
        .flatMap((mirror) => mirror.all())
        .filter(({ metadata }) => metadata.labels?.[QUEUE_LABEL] && !metadata.deletionTimestamp),
    (job) => follow(world, job, workloadOf(job)),
  );
  world.reconcile(
    () => workloads.all().filter(({ metadata }) => metadata.deletionTimestamp),
    ({ metadata }) => world.admin.patch('workloads', metadata.namespace, metadata.name, { metadata: { finalizers: null } }),
  );
  world.reconcile(
    () => [new Quota(clusterQueues.all(), localQueues.all(), workloads.all())],
    async (quota) => {
      // One admission in a pass: the next must count it.
      for (const queue of clusterQueues.all()) if (await admitNext(world, quota, queue)) return;
      for (const queue of clusterQueues.all()) await world.setStatus(queue, quota.clusterQueueStatus(queue));
      for (const queue of localQueues.all()) await world.setStatus(queue, quota.localQueueStatus(queue));
    },
  );
}

/** Under StrictFIFO only the first is looked at, so the others have no condition. */
async function admitNext(world: World, quota: Quota, queue: ClusterQueue): Promise<boolean> {
  const available = quota.available(queue);
  for (const workload of quota.line(queue).slice(0, queue.spec.queueingStrategy === 'StrictFIFO' ? 1 : undefined)) {
    if (gpusAskedBy(workload) <= available) {
      await world.admin.writeStatus(workload, admittedStatus(workload, queue.metadata.name, flavorOf(queue)));
      return true;
    }
    await world.setStatus(workload, refusedStatus(workload, flavorOf(queue), available));
  }
  return false;
}

/** Gives the job a Workload, and keeps it suspended unless that is admitted. */
async function follow(world: World, job: QueuedJob, workload: Workload | undefined): Promise<unknown> {
  const { admin } = world;
  const end = job.status?.conditions?.find(({ type, status }) => ENDS.includes(type) && status === 'True');
  if (!workload) return end ? undefined : admin.create(workloadFor(job)).catch(tolerate(409));
  if (isTrue(workload.status?.conditions, 'Finished')) return;
  if (end) {
    const reason = end.type === 'Failed' ? 'Failed' : 'Succeeded';
    return admin.writeStatus(workload, withConditions(workload, [['Finished', true, reason, end.message ?? '']]));
  }

  const isAdmitted = Boolean(workload.status?.admission);
  if (isAdmitted && workload.spec.active === false) {
    const message = 'The workload is deactivated';
    const status = withConditions(workload, [
      ['QuotaReserved', false, 'Pending', message],
      ['Admitted', false, 'NoReservation', 'The workload has no reservation'],
      ['Evicted', true, 'Deactivated', message],
    ]);
    return admin.writeStatus(workload, { ...status, admission: undefined });
  }

  const suspend = !isAdmitted;
  if (Boolean(job.spec.suspend ?? job.spec.runPolicy?.suspend) === suspend) return;
  const spec = job.kind === 'Job' ? { suspend } : { runPolicy: { suspend } };
  return admin.patch(job.kind === 'Job' ? 'jobs.batch' : 'pytorchjobs', job.metadata.namespace, job.metadata.name, { spec });
}
